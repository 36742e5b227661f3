.PHONY: bench lint-javascript

# BENCH holds workloads and options: make bench BENCH='flights tpch --runs 3'
bench: $(BUILD)/node build/bench-packages.ok bench/node_modules/.installed
	@/usr/bin/python3 -m bench --binary $< $(BENCH)

build/bench-packages.ok: bench/packages.txt | build/packages.ok bench/node_modules/.installed
	@tools/install-packages.sh $<
	@touch $@

lint-scripts: $(if $(filter %.mjs,$(FILES)),lint-javascript)
lint-javascript: bench/node_modules/.installed
	@cd bench && npm run --silent lint

.PHONY: bench-scale
bench-scale: $(BUILD)/bench-scale
	@$<

$(BUILD)/bench-scale: $(OBJ)/bench/scale.o $(OBJ)/test/support/modelled_cluster.o $(call libraries,tablet)
	@$(LINK) $(LDLIBS)
