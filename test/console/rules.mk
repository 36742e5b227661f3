# make test-console    the console, in headless Chromium; SCREENSHOTS=folder keeps a picture of each view
.PHONY: test-console
test: test-console
test-console: $(BUILD)/node
	@tools/install-packages.sh test/console/packages.txt
	@$(UNITTEST) test/console
