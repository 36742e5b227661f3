"""The command line: which workloads to run, and with what settings."""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

from bench.engines.own_cluster import cluster_url
from bench.report import Report
from bench.session import Session
from bench.workloads import (changing, consensus, flights, growth, healing, idle, ingest, inserts,
                             protocol, scale_out, spilling, storage, tpc, weblogs)

Workload = Callable[[Session, Report], None]

USUAL: list[Workload] = [flights.flights, weblogs.weblogs, storage.deep, storage.scan,
                         ingest.ingest, flights.memory, flights.parquet,
                         inserts.inserts, changing.lookups, changing.updated,
                         consensus.writes, consensus.failover, consensus.elections,
                         consensus.restart, idle.idle, healing.frozen, healing.rebuild,
                         healing.join, protocol.connections, protocol.streaming]
LONG: list[Workload] = [tpc.tpch, tpc.tpcds, spilling.cramped, spilling.crowd,
                        scale_out.agreement, scale_out.scaling, growth.growth]
WORKLOADS = {workload.__name__: workload for workload in [*USUAL, *LONG]}

QUICK = ["flights", "weblogs", "scan", "writes", "failover"]
TARGETS = ["tpch", "tpcds", "flights", "weblogs", "deep", "scan", "writes", "idle"]
# These only load and query, and so can use a cluster that they did not start.
GUESTS = ["flights", "weblogs", "tpch", "tpcds"]
PEERS = ["duckdb", "clickhouse", "postgresql", "etcd"]


@dataclass(frozen=True)
class Options:
    session: Session
    workloads: list[Workload]
    json: Path


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise ValueError(text)
    return value


def count(text: str) -> int:
    positive(text)
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def make_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:12}{each.__doc__}" for name, each in WORKLOADS.items())
    parser = argparse.ArgumentParser(
        "make bench BENCH=", epilog=f"workloads:\n{listing}",
        description="Measures Colonnade beside its peers, in turns, and checks the answers.",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("workloads", nargs="*", help="default: all but tpch and those after it")
    add("--quick", action="store_true", help=f"a tenth of the size; default: {', '.join(QUICK)}")
    add("--targets", action="store_true",
        help=f"every peer, and three nodes too; default: {', '.join(TARGETS)}")
    add("--peers", type=names, help=f"some of {','.join(PEERS)}; DuckDB always checks the queries")
    add("--queries", type=names, help="only these, such as q01,q18 or 'by hour'")
    add("--three-nodes", action="store_true", help="also load and query three nodes")
    add("--cold", action="store_true", help="also query after a restart, with no file cached")
    add("--reuse", action="store_true", help="keep loaded databases for next time, in CACHE/kept")
    add("--cluster", metavar="URL",
        help=f"run {', '.join(GUESTS)} in a scratch database of http[s]://[USER@]HOST[:PORT]")
    add("--binary", type=Path, default="build/node")
    add("--cache", type=Path, default="build/bench", help="for data sets and scratch databases")
    add("--json", type=Path, default="build/bench.json", help="where the figures go")
    add("--threads", type=count, default=2, help="for each database (%(default)s)")
    add("--runs", type=count, default=5, help="of each measurement (%(default)s)")
    add("--scale", type=positive, default=1, help="of tpch and tpcds (%(default)s)")
    add("--size", type=positive, default=1,
        help="a factor for weblogs, scan, writes, inserts and restart (%(default)s)")
    add("--load-seconds", type=positive, default=20,
        help="of elections, ingest and idle (%(default)s)")
    add("--most-nodes", type=int, default=8, help="for scaling: 2, 4 or 8")
    add("--commits", type=count, default=20_000, help="before restart (%(default)s)")
    return parser


def check_guest(arguments: argparse.Namespace, chosen: list[str]) -> None:
    if unfit := [name for name in chosen if name not in GUESTS]:
        raise ValueError(f"it runs {', '.join(GUESTS)}, and not {unfit[0]}")
    if arguments.three_nodes or arguments.cold or arguments.reuse:
        raise ValueError("it goes with none of --targets, --three-nodes, --cold and --reuse")


def parse_options() -> Options:
    parser = make_parser()
    modes = parser.parse_intermixed_args()
    usual = [workload.__name__ for workload in USUAL]
    if modes.quick:
        usual = QUICK
        parser.set_defaults(runs=3, scale=0.1, size=0.1, load_seconds=5)
    if modes.targets:
        usual = TARGETS
        parser.set_defaults(peers=PEERS, three_nodes=True)
    arguments = parser.parse_intermixed_args()
    is_guest = arguments.cluster is not None
    chosen = arguments.workloads or [name for name in usual if not is_guest or name in GUESTS]
    for kind, given, known in (("workload", chosen, WORKLOADS), ("peer", arguments.peers, PEERS)):
        if unknown := [name for name in given or [] if name not in known]:
            parser.error(f"unknown {kind} {unknown[0]}; there are {', '.join(known)}")
    if is_guest:
        try:
            arguments.cluster = cluster_url(arguments.cluster)
            check_guest(arguments, chosen)
        except ValueError as reason:
            parser.error(f"--cluster: {reason}")
    arguments.binary, arguments.cache = arguments.binary.resolve(), arguments.cache.resolve()
    session = Session(**{each.name: getattr(arguments, each.name) for each in fields(Session)})
    return Options(session, [WORKLOADS[name] for name in chosen], arguments.json)
