CONSOLE_PACKAGES := node/console/node_modules/.installed

build/console/console.js: $(wildcard node/console/src/*) $(CONSOLE_PACKAGES)
	@cd node/console && npm run --silent bundle -- --outfile=$(abspath $@)

$(OBJ)/node/console/assets.o: node/console/assets.S node/console/index.html build/console/console.js
	@mkdir -p $(@D) && $(CXX) -c $< -o $@

.PHONY: lint-console
lint-scripts: $(if $(filter node/console/%,$(FILES)),lint-console)
lint-console: $(CONSOLE_PACKAGES)
	@cd node/console && npm run --silent lint
