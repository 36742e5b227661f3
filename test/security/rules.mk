# make test-security    logins, privileges, TLS, the cluster secret and monitoring, on real processes
.PHONY: test-security
SCRIPT_SUITES += security
test-security: $(BUILD)/node
	@echo python3-psycopg | tools/install-packages.sh /dev/stdin
	@$(UNITTEST) test/security
