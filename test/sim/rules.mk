# make sim SEEDS=n   whole-cluster seeds from FIRST_SEED on, in JOBS processes
# make sim SEED=n    one seed, with the log of every node, client and fault
# make sim-bugs      plants each bug of test/sim/bugs.txt (or those in BUGS), and must catch it
JOBS ?= $(shell nproc)

.PHONY: sim sim-bugs lint-bugs
sim: $(BUILD)/test/sim_test
	@JOBS=$(JOBS) MIMALLOC_LARGE_OS_PAGES=1 $< --gtest_brief=1 --gtest_also_run_disabled_tests \
	  --gtest_filter='*.DISABLED_Campaign'

sim-bugs: $(BUILD)/test/sim_test
	+@JOBS=$(JOBS) test/sim/plant_bugs.py sim $(BUILD) $(or $(SEEDS),5000) $(BUGS)

lint-scripts: lint-bugs
lint-bugs:
	@test/sim/plant_bugs.py --check

# Most bugs show within a few seeds, so optimising their unit would cost more than it saves.
$(BUILD)/bugs/%.o: $(BUILD)/bugs/%.cc $(BUILD)/test/sim_test $(PCH)/tests.pch
	@$(COMPILE) -O0 -w

# The object comes before the libraries, so the linker leaves out the one that it stands for.
$(BUILD)/bugs/%.sim: $(BUILD)/bugs/%.o $(call objects,test/sim) $(BUILD)/lib/test_support.a \
  $(call libraries,sim)
	@$(LINK) -Wl,--gc-sections $(LDLIBS) -lgmock -lgtest -lgtest_main
