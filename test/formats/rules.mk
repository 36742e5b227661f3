# Writes this release's sample, unless it has one. Those of earlier releases stay, and must go on passing.
.PHONY: format-sample
format-sample: $(BUILD)/test/formats_test
	@COLONNADE_SAMPLE_DIRECTORY=test/formats/samples $< --gtest_brief=1 --gtest_filter='NewSample.*'
