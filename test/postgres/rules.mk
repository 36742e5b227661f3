# make test-postgres    the PostgreSQL protocol and psql, beside a private PostgreSQL
# make test-clients     drivers for Python, Java, Node.js, ODBC and R, which it installs, and pgbench
# FILTER=word picks the tests with that word in their names.
.PHONY: test-postgres test-clients
SCRIPT_PYTHON = COLONNADE_TEST_BINARY=$(BUILD)/node PYTHONPATH=.:test/oracle:test/postgres:test/security \
  /usr/bin/python3 -B
UNITTEST = $(SCRIPT_PYTHON) -m unittest discover $(if $(FILTER),-k '$(FILTER)') -s

SCRIPT_SUITES += postgres
test-postgres: $(BUILD)/node
	@echo postgresql-client-15 | tools/install-packages.sh /dev/stdin
	@$(UNITTEST) test/postgres

test-clients: $(BUILD)/node build/client-packages.ok test/clients/node_modules/.installed
	@$(UNITTEST) test/clients

build/client-packages.ok: test/clients/packages.txt | build/packages.ok
	@tools/install-packages.sh $<
	@command -v javac >/dev/null || echo default-jdk-headless | tools/install-packages.sh /dev/stdin
	@touch $@
