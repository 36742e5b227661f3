# make test-manual    the manual's examples, limits and links
.PHONY: test-manual
SCRIPT_SUITES += manual
test-manual: $(BUILD)/node
	@tools/install-packages.sh test/manual/packages.txt
	@$(UNITTEST) test/manual
