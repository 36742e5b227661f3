# make sim SEEDS=n   whole-cluster seeds from FIRST_SEED on, in JOBS processes
# make sim SEED=n    one seed, with the log of every node, client and fault
# make sim-bugs      plants each bug of test/sim/bugs.txt (or those in BUGS), and must catch it
JOBS ?= $(shell nproc)

.PHONY: sim sim-bugs
sim: $(BUILD)/test/sim_test
	@JOBS=$(JOBS) $< --gtest_brief=1 --gtest_also_run_disabled_tests \
	  --gtest_filter='*.DISABLED_Campaign'

sim-bugs: $(BUILD)/test/sim_test
	+@JOBS=$(JOBS) test/sim/plant_bugs.py sim $(BUILD) $(or $(SEEDS),5000) $(BUGS)

$(BUILD)/bugs/%.o: $(BUILD)/bugs/%.cc $(BUILD)/test/sim_test $(PCH)/product.pch
	@$(COMPILE) -w

# The object comes before the libraries, so the linker leaves out the one that it stands for.
$(BUILD)/bugs/%.sim: $(BUILD)/bugs/%.o $(call objects,test/sim) $(BUILD)/lib/test_support.a \
  $(call libraries,sim)
	@$(LINK) -Wl,--gc-sections $(LDLIBS) -lgmock -lgtest -lgtest_main
