# The product as a later release, for test/process/upgrade_test.cc. Its own object comes before the
# libraries, so the linker leaves out theirs.
$(BUILD)/node-later: $(OBJ)/node/main.o $(OBJ)/test/later/release.o $(call libraries,node)
	@$(LINK) $(LDLIBS)

test test-process: $(BUILD)/node-later
