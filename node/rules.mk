.PHONY: run install

PORT := 7401
PREFIX ?= /usr/local

run: $(BUILD)/node
	@exec tools/run-cluster.sh $< build/run $(PORT)

# Under another name, because `node` on a PATH is Node.js.
install: $(BUILD)/node
	install -D -m 755 $< '$(DESTDIR)$(PREFIX)/bin/colonnade'
