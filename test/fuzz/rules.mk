# make fuzz    each fuzzer, or those in TARGET='csv sql', for SECONDS=600 each
# They keep what they have learnt in build/fuzz/NAME/corpus, and a failing input beside it.
.PHONY: fuzz
FUZZED := $(or $(TARGET),$(patsubst test/fuzz/%_fuzzer.cc,%,$(wildcard test/fuzz/*_fuzzer.cc)))
FUZZ_SUPPORT := $(filter-out %_fuzzer.cc,$(wildcard test/fuzz/*.cc)) test/load/loader.cc \
  test/tablet/parts.cc
# Leaks are looked for at the end alone, as a node keeps memory from one input to the next.
FUZZ_OPTIONS := -max_total_time=$(or $(SECONDS),600) -timeout=60 -rss_limit_mb=3072 -detect_leaks=0 \
  -entropic_scale_per_exec_time=1 -verbosity=0 -print_final_stats=1

ifeq ($(MODE),asan)
fuzz: $(FUZZED:%=build/fuzz/%/seeds)
	@$(foreach name,$(FUZZED),echo "== $(name)" && $(BUILD)/fuzz/$(name) $(FUZZ_OPTIONS) \
	  -artifact_prefix=build/fuzz/$(name)/ build/fuzz/$(name)/corpus build/fuzz/$(name)/seeds &&) true
else
fuzz:
	@$(MAKE) MODE=asan fuzz
endif

# Coverage of the fuzzers' own code would only mislead them.
$(OBJ)/test/fuzz/%.o: test/fuzz/%.cc $(PCH)/tests.pch | $(PROTO_HEADERS)
	@$(COMPILE) -O0 -fno-sanitize-coverage=inline-8bit-counters,pc-table

$(BUILD)/lib/fuzz_support.a: $(patsubst %.cc,$(OBJ)/%.o,$(call units,$(FUZZ_SUPPORT)))
	@mkdir -p $(@D) && rm -f $@ && ar qcST $@ $^

$(BUILD)/fuzz/parquet: private LDFLAGS += -Wl,--wrap=crc32_z
$(BUILD)/fuzz/%: $(OBJ)/test/fuzz/%_fuzzer.o $(BUILD)/lib/fuzz_support.a $(call libraries,node) \
  $(BUILD)/lib/test_support.a
	@$(LINK) -fsanitize=fuzzer -Wl,--gc-sections $(LDLIBS) -lgtest

build/fuzz/%/seeds: $(BUILD)/fuzz/% build/fuzz/sample
	@rm -rf $@ && mkdir -p $@.new $(@D)/corpus && WRITE_SEEDS=$@.new $< && mv $@.new $@

build/fuzz/sample: $(lastword $(shell ls -v test/formats/samples/*.tar.gz))
	@rm -rf $@ && mkdir -p $@ && tar -xzmf $< -C $@ && touch $@
