# make sim-raft SEEDS=n FIRST_SEED=m   Raft alone under faults, with counts of the rare paths reached
.PHONY: sim-raft
sim-raft: $(BUILD)/test/raft_test
	@SEEDS=$(or $(SEEDS),100000) $< --gtest_brief=1 --gtest_filter='RaftSimulation.Keeps*'
