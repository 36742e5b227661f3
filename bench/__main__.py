"""Runs the chosen workloads, and prints their tables and then the targets."""

import json
import signal
import subprocess
import sys

from bench.engines.cluster import NO_ANSWER
from bench.options import parse_options
from bench.report import Report, summary


def main() -> int:
    options = parse_options()
    session = options.session
    for folder in (session.cache, options.json.parent):
        folder.mkdir(parents=True, exist_ok=True)
    # Unwinding stops the servers and removes the scratch databases.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    reports = []
    for workload in options.workloads:
        print(f"\n== {workload.__name__}: {workload.__doc__}", flush=True)
        report = Report(workload.__name__, subject=workload.__name__)
        try:
            workload(session, report)
        except NO_ANSWER + (subprocess.CalledProcessError,) as failure:
            report.failures.append(str(failure))
        print(report.table(), flush=True)
        reports.append(report)
        options.json.write_text(json.dumps([each.to_json() for each in reports], indent=1))
    print(f"\n{summary(reports)}")
    if session.cluster or session.queries or min(session.size, session.scale) < 1:
        print("The targets are for whole workloads at full size, with both sides on one machine.")
    print(f"\nA ratio is Colonnade's figure over the peer's. All samples are in {options.json}.")
    return 1 if any(report.failures for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main())
