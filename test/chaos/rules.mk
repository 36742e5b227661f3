# make chaos         real nodes under faults, for SECONDS=300; also SEED, RATE and FAULTS=kill,pause
# make soak          the same load without faults, for SECONDS=1800; nothing may grow
# make test-chaos    the tests of their checks
.PHONY: chaos soak test-chaos
CHAOS = $(SCRIPT_PYTHON) test/chaos/run.py --folder build/chaos $(if $(SEED),--seed $(SEED)) \
  $(if $(RATE),--rate $(RATE))
CHAOS_NEEDS := $(BUILD)/node build/chaos/skewed_clock.so build/chaos/packages.ok

chaos: $(CHAOS_NEEDS)
	@$(CHAOS) --seconds $(or $(SECONDS),300) $(if $(FAULTS),--faults $(FAULTS))

soak: $(CHAOS_NEEDS)
	@$(CHAOS) --seconds $(or $(SECONDS),1800) --soak

SCRIPT_SUITES += chaos
test-chaos:
	@$(UNITTEST) test/chaos

build/chaos/skewed_clock.so: test/chaos/skewed_clock.c | build/packages.ok
	@mkdir -p $(@D) && $(CXX) -x c -O2 -Wall -Werror -shared -fPIC $< -o $@

build/chaos/packages.ok: test/chaos/packages.txt | build/packages.ok
	@tools/install-packages.sh $<
	@mkdir -p $(@D) && touch $@
