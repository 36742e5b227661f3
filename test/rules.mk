# Each folder of test/ with *_test.cc files is a suite with a binary of its own. One named after a
# room links that room and those below it; any other links the whole product, and so does `sql`,
# whose scripts can run on a node.
SUITES := $(sort $(foreach file,$(call find,test,*_test.cc),$(word 2,$(subst /, ,$(file)))))

$(BUILD)/lib/test_support.a: $(call objects,test/support)
	@mkdir -p $(@D) && rm -f $@ && ar qcST $@ $^

# The support archive comes last. Or else the linker takes one of its objects just for a template
# that it shares with a library, and then needs the rooms above the suite's.
$(BUILD)/test/%_test: $$(call objects,test/$$*) $$(call libraries,$$(patsubst sql,node,$$*)) \
  $(BUILD)/lib/test_support.a
	@$(LINK) -Wl,--gc-sections $(LDLIBS) -lgmock -lgtest -lgtest_main

# Test bodies are long and run once, so optimising them costs more time than it saves.
$(PCH)/tests.pch: private CXXFLAGS += -O0
CASES := $(patsubst %.cc,$(OBJ)/%.o,$(call units,$(filter %_test.cc,$(GATHERED))))
$(CASES): $(OBJ)/%.o: %.cc $(PCH)/tests.pch | $(PROTO_HEADERS)
	@$(COMPILE) -O0

# The suites run one after another, once all is built, so that none starves another's nodes.
.PHONY: test
test: $(SUITES:%=$(BUILD)/test/%_test) $(BUILD)/node
	@COLONNADE_TEST_BINARY=$(BUILD)/node tools/run-tests.sh $(SUITES:%=$(BUILD)/test/%_test)
	@$(foreach suite,$(SCRIPT_SUITES),$(MAKE) test-$(suite) &&) true

.PHONY: test-asan test-tsan
test-asan test-tsan: test-%:
	@$(MAKE) MODE=$* test

test-process: $(BUILD)/node
test-%: $(BUILD)/test/%_test
	@COLONNADE_TEST_BINARY=$(BUILD)/node $< --gtest_brief=1 --gtest_filter='$(or $(FILTER),*)'

include $(sort $(wildcard test/*/rules.mk))
