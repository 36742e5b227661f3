# make sim-raft SEEDS=n FIRST_SEED=m   Raft alone under faults, with counts of the rare paths reached
# make sim-raft-bugs                   plants each bug of test/raft/bugs.txt, and must catch it
.PHONY: sim-raft sim-raft-bugs
sim-raft: $(BUILD)/test/raft_test
	@SEEDS=$(or $(SEEDS),100000) $< --gtest_brief=1 --gtest_filter='RaftSimulation.Keeps*'

sim-raft-bugs: $(BUILD)/test/raft_test
	+@test/sim/plant_bugs.py raft $(BUILD) $(or $(SEEDS),100000) $(BUGS)

$(BUILD)/bugs/raft-%.o: $(BUILD)/bugs/raft-%.cc $(BUILD)/test/raft_test $(PCH)/product.pch
	@$(COMPILE) -w

$(BUILD)/bugs/%.raft: $(BUILD)/bugs/%.o $(call objects,test/raft) $(BUILD)/lib/test_support.a \
  $(call libraries,raft)
	@$(LINK) $(LDLIBS) -lgmock -lgtest -lgtest_main
