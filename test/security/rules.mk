# make test-security    logins, privileges, TLS, the cluster secret and monitoring, on real processes
.PHONY: test-security
test: test-security
test-security: $(BUILD)/node
	@echo python3-psycopg | tools/install-packages.sh /dev/stdin
	@$(UNITTEST) test/security
