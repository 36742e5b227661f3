# make test-oracle                    2,500 random queries beside a private PostgreSQL
# make oracle SEEDS=n FIRST_SEED=m    500 for each seed; 100,000 by default
.PHONY: test-oracle oracle
SCRIPT_SUITES += oracle
test-oracle: $(BUILD)/test/sql_test
	@/usr/bin/python3 -B test/oracle/compare.py $<
oracle: $(BUILD)/test/sql_test
	@/usr/bin/python3 -B test/oracle/compare.py $< --seeds $(or $(SEEDS),200) \
	  --first-seed $(or $(FIRST_SEED),1)
