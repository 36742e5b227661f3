# make test-limits    huge and tangled statements, on a node with little memory
.PHONY: test-limits
SCRIPT_SUITES += limits
test-limits: $(BUILD)/node
	@tools/install-packages.sh test/manual/packages.txt
	@$(UNITTEST) test/limits
