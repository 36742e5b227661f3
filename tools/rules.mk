.PHONY: lint lint-cpp lint-scripts format

# FILES narrows `make lint` and `make format` to some files.
FILES ?= $(wildcard $(shell git ls-files --cached --others --exclude-standard 2>/dev/null))
CPP_FILES = $(filter %.cc %.h,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
SHELL_FILES = $(filter %.sh .ci/run,$(FILES))
unless_empty = $(if $(strip $(2)),$(1) $(2))

build/lint-packages.ok: tools/lint-packages.txt | build/packages.ok
	@tools/install-packages.sh $<
	@touch $@

lint: lint-cpp lint-scripts

# clang-tidy 22 is the first to pass over system headers, and reads only its own compiler's PCH.
build/lint/%.pch: tools/precompiled/%.h tools/precompiled/product.h build/lint-packages.ok
	@mkdir -p $(@D)
	@clang++-22 $(LANGUAGE) -fpch-instantiate-templates -x c++-header $< -o $@

TIDY = tools/tidy.py $(call units,$(2)) -- $(LANGUAGE) $(INCLUDES) -isystem $(GEN) \
  -include-pch build/lint/$(1).pch

lint-cpp: build/lint/product.pch build/lint/tests.pch $(PROTO_HEADERS)
	@$(call unless_empty,clang-format-19 --dry-run --Werror,$(CPP_FILES))
	@tools/check_includes.py $(CPP_FILES)
	@$(call TIDY,product,$(filter-out %_test.cc %.h,$(CPP_FILES)))
	@$(call TIDY,tests,$(filter %_test.cc,$(CPP_FILES)))

lint-scripts: build/lint-packages.ok
	@tools/check_failures_page.py
	@$(call unless_empty,shellcheck,$(SHELL_FILES))
	@$(call unless_empty,/usr/bin/python3 -m flake8 --max-line-length 100,$(PYTHON_FILES))
	@$(call unless_empty,/usr/bin/python3 -m mypy --strict --cache-dir build/mypy,\
	  $(filter-out test/%,$(PYTHON_FILES)))

format: build/lint-packages.ok
	@$(call unless_empty,clang-format-19 -i,$(CPP_FILES))
