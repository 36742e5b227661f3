# make             the optimised build/node
# make run         a local three-node cluster with a sample
# make install     the binary as PREFIX/bin/colonnade
# make bench       measurements beside other databases; BENCH=--help lists them
# make test        every test; `make test-raft` for one suite, FILTER='Election*' for part of it
# make test-asan   the same under ASan and UBSan; also test-tsan
# make fuzz        the fuzzers, for SECONDS=600 each; TARGET=csv for one
# make lint        format, clang-tidy, include directions and the script linters
# make format      rewrite sources in the house format
# MODE=debug builds quickly without optimisation; MODE=asan and MODE=tsan add sanitizers.

MODE ?= release
BUILD := $(if $(filter release,$(MODE)),build,build/$(MODE))
OBJ := $(BUILD)/obj
GEN := build/gen
MAKEFLAGS += --no-builtin-rules --no-print-directory -j$(shell nproc)
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

# Clang, because GCC 12 destroys temporaries in co_await expressions twice.
ifeq ($(origin CXX),default)
CXX := clang++-19
endif
CCACHE := CCACHE_BASEDIR=$(CURDIR) CCACHE_NOHASHDIR=1 \
  CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ccache

FLAGS_release := -O2 -g1
FLAGS_debug := -O0 -g1 -D_GLIBCXX_ASSERTIONS
# UBSan's checks of pointers would triple the time to compile, and ASan sees most of their faults.
# The counters are for test/fuzz, which links the same objects.
FLAGS_asan := -O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined \
  -fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr \
  -fsanitize-coverage=inline-8bit-counters,pc-table
FLAGS_tsan := -O1 -g1 -fsanitize=thread
SANITIZED := $(filter asan tsan,$(MODE))
TOOLCHAIN := build/packages.ok $(if $(SANITIZED),build/sanitizer-packages.ok)
ALLOCATOR := $(if $(SANITIZED),,-Wl,--no-as-needed -lmimalloc -Wl,--as-needed)
export ASAN_OPTIONS ?= detect_leaks=1
export UBSAN_OPTIONS ?= halt_on_error=1:print_stacktrace=1
export TSAN_OPTIONS ?= halt_on_error=1:suppressions=$(CURDIR)/test/tsan-suppressions.txt
LLHTTP := /usr/share/llhttp
# No fused multiply-add: a float result must not depend on the CPU that computed it.
# Deprecations are off because libstdc++ 12 raises one against itself in std::stable_sort.
LANGUAGE := -std=c++20 -ffp-contract=off -fno-math-errno -pthread -Wall -Wextra -Werror \
  -Wno-missing-field-initializers -Wno-missing-designated-field-initializers \
  -Wno-deprecated-declarations
INCLUDES := -I. -I$(GEN) -isystem /usr/share/include/llhttp
CXXFLAGS := $(LANGUAGE) $(FLAGS_$(MODE))
LDFLAGS := $(FLAGS_$(MODE)) -fuse-ld=mold -pthread
LDLIBS := $(ALLOCATOR) -lprotobuf -luv -llz4 -lfmt -lsimdjson -lre2 -lzstd -lz -lsnappy -lcrypto \
  -lssl -lidn -ledit

# Each room with the rooms that it links against. tools/check_includes.py holds includes to this.
NEEDS_base := base
NEEDS_net := net base
NEEDS_wal := wal base
NEEDS_raft := raft wal base
NEEDS_catalog := catalog base
NEEDS_tablet := tablet catalog wal base
NEEDS_sql := sql $(NEEDS_tablet)
NEEDS_node := node raft net $(NEEDS_sql)
ROOMS := $(NEEDS_node)

find = $(sort $(shell find $(1) -name node_modules -prune -o -name '$(2)' -print 2>/dev/null))

# Sources are compiled in units of a dozen or so. Test support is not, as a suite links only the
# parts of it that need no room above its own. Nor are the fuzzers, as each is a program, or
# node/release.cc, which a test replaces.
UNITS := build/units
GATHERED := $(filter-out node/main.cc node/release.cc test/support/% test/fuzz/% test/later/%,\
  $(call find,$(ROOMS) test,*.cc))
$(UNITS)/list.mk: tools/units.py $(GATHERED) $(sort $(dir $(GATHERED))) | build/packages.ok
	@tools/units.py $(@D) $(GATHERED)
ifneq ($(MAKECMDGOALS),clean)
-include $(UNITS)/list.mk
endif
units = $(sort $(foreach source,$(1),$(or $(UNIT_OF_$(source)),$(source))))

objects = $(patsubst %.cc,$(OBJ)/%.o,$(call units,$(filter-out node/main.cc,$(call find,$(1),*.cc)))) \
  $(patsubst %.proto,$(OBJ)/%.pb.o,$(call find,$(1),*.proto))
libraries = $(patsubst %,$(BUILD)/lib/%.a,$(or $(NEEDS_$(1)),$(ROOMS)))
PROTO_HEADERS := $(patsubst %.proto,$(GEN)/%.pb.h,$(call find,$(ROOMS),*.proto))
EXTRA_OBJECTS_net := $(patsubst %,$(OBJ)/llhttp/%.o,api http llhttp)

EXTRA_OBJECTS_node := $(OBJ)/node/console/assets.o

.PHONY: all clean
all: $(BUILD)/node

clean:
	rm -rf build

build/packages.ok: tools/packages.txt
	@tools/install-packages.sh $<
	@mkdir -p $(@D) && touch $@

build/sanitizer-packages.ok: tools/sanitizer-packages.txt | build/packages.ok
	@tools/install-packages.sh $<
	@touch $@

# A Node.js from elsewhere brings its own npm, and Debian's would conflict with it.
build/npm.ok: | build/packages.ok
	@command -v npm >/dev/null || echo npm | tools/install-packages.sh /dev/stdin
	@touch $@

%/node_modules/.installed: %/package-lock.json | build/npm.ok
	@cd $* && npm ci --silent --no-audit --no-fund
	@touch $@

$(GEN)/%.pb.cc $(GEN)/%.pb.h: %.proto | build/packages.ok
	@mkdir -p $(GEN)
	@protoc -I. --cpp_out=$(GEN) $<

# Library headers, parsed once. Checkouts that share PCH_DIR also share ccache's results.
PCH_DIR ?= build/pch
PCH_KEY := $(firstword $(shell echo '$(CXX) $(CXXFLAGS)' | cat - tools/precompiled/*.h | cksum))
PCH := $(PCH_DIR)/$(PCH_KEY)
PCH_HEADERS := $(patsubst tools/precompiled/%,$(PCH)/%,$(wildcard tools/precompiled/*.h))
$(PCH_HEADERS): $(PCH)/%:
	@mkdir -p $(@D) && cp tools/precompiled/$* $@

$(PCH)/%.pch: | $(PCH_HEADERS) $(TOOLCHAIN)
	@$(CXX) $(CXXFLAGS) -fpch-instantiate-templates -Xclang -fno-pch-timestamp -MD -MP \
	  -x c++-header $(@:.pch=.h) -o $@

COMPILE = mkdir -p $(@D) && echo "  CXX  $<" && $(CCACHE) $(CXX) $(CXXFLAGS) $(INCLUDES) \
  -include-pch $(firstword $(filter %.pch,$^)) -MMD -MP -c $< -o $@

$(OBJ)/%.o: %.cc $(PCH)/product.pch | $(PROTO_HEADERS)
	@$(COMPILE)

$(OBJ)/%.pb.o: $(GEN)/%.pb.cc $(PCH)/product.pch | $(PROTO_HEADERS)
	@$(COMPILE) -w

$(OBJ)/llhttp/%.o: | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@$(CCACHE) $(CXX) -x c $(FLAGS_$(MODE)) $(INCLUDES) -w -c $(LLHTTP)/$*.c -o $@

$(BUILD)/lib/%.a: $$(call objects,$$*) $$(EXTRA_OBJECTS_$$*)
	@mkdir -p $(@D) && rm -f $@ && ar qcST $@ $^

LINK = mkdir -p $(@D) && echo "  LINK $@" && $(CXX) $(LDFLAGS) $(filter %.o %.a,$^) -o $@

$(BUILD)/node: $(OBJ)/node/main.o $(call libraries,node)
	@$(LINK) $(LDLIBS)

# make objects FILES='a.cc b.cc' compiles just those, with the rest of their units.
.PHONY: objects
objects: $$(patsubst %.cc,$(OBJ)/%.o,$$(call units,$$(FILES)))

include node/rules.mk test/rules.mk tools/rules.mk node/console/rules.mk
-include bench/rules.mk
-include $(call find,$(OBJ),*.d) $(wildcard $(PCH)/*.d)
