#!/usr/bin/env bash
# Runs GoogleTest binaries one after another and closes with the totals.
set -uo pipefail

log=$(mktemp)
trap 'rm -f "$log"' EXIT
count() { sed -n "s/^\[ *$1 *\] \([0-9]*\) tests\?[.,].*/\1/p" "$log" | tail -n 1; }

passed=0 failed=0 skipped=0
for binary in "$@"; do
  echo "== $binary"
  "$binary" --gtest_brief=1 2>&1 | tee "$log"
  status=${PIPESTATUS[0]}
  passed=$((passed + $(count PASSED) + 0))
  skipped=$((skipped + $(count SKIPPED) + 0))
  if ((status != 0)); then
    failures=$(grep -c '^\[  FAILED  \]' "$log")
    failed=$((failed + (failures > 0 ? failures : 1)))
  fi
done
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed > 0))
