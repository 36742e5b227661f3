# make test-console    the console, in headless Chromium; SCREENSHOTS=folder keeps pictures of each view
.PHONY: test-console
SCRIPT_SUITES += console
test-console: $(BUILD)/node
	@tools/install-packages.sh test/console/packages.txt
	@$(UNITTEST) test/console
