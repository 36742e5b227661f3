.PHONY: run install package

PORT := 7401
PREFIX ?= /usr/local

run: $(BUILD)/node
	@exec tools/run-cluster.sh $< build/run $(PORT)

# Under another name, because `node` on a PATH is Node.js.
install: $(BUILD)/node
	install -D -m 755 $< '$(DESTDIR)$(PREFIX)/bin/colonnade'

# Static wherever Debian has the library in that form, but for libidn, whose LGPL asks that it can be
# replaced. The rest are looked for in lib/ beside the program, by each other too.
STATIC := protobuf uv_a lz4 re2 zstd z snappy ssl crypto edit tinfo bsd md
$(BUILD)/packaged-node: $(OBJ)/node/main.o $(call libraries,node)
	@$(LINK) $(ALLOCATOR) -Wl,-Bstatic $(STATIC:%=-l%) -Wl,-Bdynamic -lfmt -lsimdjson -lidn \
	  -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/lib'

package: $(BUILD)/packaged-node
	@tools/package/make-packages.sh $< $(BUILD)
