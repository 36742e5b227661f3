"""Measures Colonnade beside its peers, in turns and on equal threads, and checks the answers."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

from bench.engines.cluster import NO_ANSWER
from bench.report import Report, summary
from bench.session import Session
from bench.workloads import (changing, consensus, flights, healing, inserts, protocol, scale_out,
                             spilling, tpc)

Workload = Callable[[Session, Report], None]

USUAL: list[Workload] = [flights.flights, flights.memory, flights.parquet,
                         inserts.inserts, changing.lookups, changing.updated,
                         consensus.writes, consensus.failover,
                         consensus.elections, consensus.restart, healing.frozen, healing.rebuild,
                         healing.join, protocol.connections, protocol.streaming]
LONG: list[Workload] = [tpc.tpch, tpc.tpcds, spilling.spills, spilling.cramped, spilling.crowd,
                        scale_out.agreement, scale_out.scaling]
WORKLOADS = {workload.__name__: workload for workload in [*USUAL, *LONG]}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:11}{each.__doc__}" for name, each in WORKLOADS.items())
    parser = argparse.ArgumentParser("make bench BENCH=", description=__doc__,
                                     epilog=f"workloads:\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("workloads", nargs="*", help="default: all but tpch and those after it")
    add("--binary", type=Path, default="build/node")
    add("--cache", type=Path, default="build/bench", help="for data sets and scratch databases")
    add("--json", type=Path, default="build/bench.json", help="where the figures go")
    add("--threads", type=int, default=2, help="for each database (%(default)s)")
    add("--runs", type=int, default=5, help="of each measurement (%(default)s)")
    add("--scale", type=float, default=1, help="of tpch and tpcds (%(default)s)")
    add("--size", type=float, default=1, help="a factor for the rows of the others (%(default)s)")
    add("--load-seconds", type=float, default=20, help="of elections (%(default)s)")
    add("--commits", type=int, default=20_000, help="before restart (%(default)s)")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.workloads) - WORKLOADS.keys():
        parser.error(f"unknown workload {unknown.pop()}; there are {', '.join(WORKLOADS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    session = Session(arguments.binary.resolve(), arguments.cache.resolve(), arguments.threads,
                      arguments.runs, arguments.scale, arguments.load_seconds, arguments.commits,
                      arguments.size)
    reports = []
    for workload in [WORKLOADS[name] for name in arguments.workloads] or USUAL:
        print(f"\n== {workload.__name__}: {workload.__doc__}", flush=True)
        report = Report(workload.__name__)
        try:
            workload(session, report)
        except NO_ANSWER as failure:
            report.failures.append(str(failure))
        print(report.table(), flush=True)
        reports.append(report)
    arguments.json.write_text(json.dumps([report.to_json() for report in reports], indent=1))
    print(f"\n{summary(reports)}")
    print(f"\nA ratio is Colonnade's figure over the peer's. All samples are in {arguments.json}.")
    return 1 if any(report.failures for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main())
