# Random queries against a real PostgreSQL, 100 for each seed.
DIFFERENTIAL_FIRST_SEED ?= 1
DIFFERENTIAL_SEEDS ?= 20

.PHONY: test-differential
test-differential: $(BUILD)/test/sql_test
	@tools/install-packages.sh test/sql/differential/packages.txt
	@test/sql/differential/run.py $< $(DIFFERENTIAL_FIRST_SEED) $(DIFFERENTIAL_SEEDS)
