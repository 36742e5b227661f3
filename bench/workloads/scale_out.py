"""Queries on several nodes, none of which holds a whole table."""

import itertools
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from statistics import median

from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure, Rows
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import DataSet, check, load
from bench.workloads.tpc import data_set

LEAST_SPEED_UP = 1.6
SPILL_PIECES = "4MiB"

# As its users would lay it out: the largest tables together, and the tiny ones everywhere.
TPCH_LAYOUT = {
    "lineitem": "DISTRIBUTED BY (l_orderkey) WITH (replicas = 1)",
    "orders": "DISTRIBUTED BY (o_orderkey) WITH (colocate_with = 'lineitem')",
    "part": "DISTRIBUTED BY (p_partkey) WITH (replicas = 1)",
    "partsupp": "DISTRIBUTED BY (ps_partkey) WITH (colocate_with = 'part')",
    "customer": "DISTRIBUTED BY (c_custkey) WITH (replicas = 1)",
    "supplier": "DISTRIBUTED BY (s_suppkey) WITH (replicas = 1)",
    "nation": "DISTRIBUTED REPLICATED",
    "region": "DISTRIBUTED REPLICATED",
}
COLOCATED_JOIN = "SELECT sum(l_quantity) FROM orders, lineitem WHERE o_orderkey = l_orderkey"


def with_one_replica(data: DataSet, layout: dict[str, str]) -> DataSet:
    tables = {match[2]: match[1]
              for match in re.finditer(r"(CREATE TABLE (\w+)[^;]*)", data.schema)}
    names = [*layout, *(name for name in tables if name not in layout)]
    statements = [f"{tables[name]} {layout.get(name, 'WITH (replicas = 1)')}" for name in names]
    return replace(data, schema=";\n".join(statements))


def count_agreeing(cluster: Colonnade, data: DataSet, expected: dict[str, Rows], setting: str,
                   report: Report) -> None:
    agreeing = 0
    for number, (name, sql) in enumerate(data.queries.items()):
        try:
            answer = cluster.query(f"SET distribution = always; {sql}", number % len(cluster.ports))
            check(answer.rows, expected[name], data)
            agreeing += 1
        except Failure as failure:
            report.failures.append(f"{name} {setting}: {failure}")
    report.notes.append(f"{agreeing} of {len(expected)} answers agree {setting}.")


def agreement(session: Session, report: Report) -> None:
    """TPC-H and TPC-DS on one node, three, and five with one replica, also when they spill."""
    for suite in ("tpch", "tpcds"):
        data = data_set(session, suite)
        expected: dict[str, Rows] = {}
        for nodes, laid_out in ((1, data), (3, data), (5, with_one_replica(data, {}))):
            with session.colonnade(nodes) as cluster:
                load(cluster, laid_out)
                setting = f"for {suite} on {nodes} nodes"
                if expected:
                    count_agreeing(cluster, data, expected, setting, report)
                else:
                    expected = {name: cluster.query(sql).rows for name, sql in data.queries.items()}
                cluster.query(f"ALTER SYSTEM SET force_spill = '{SPILL_PIECES}'")
                count_agreeing(cluster, data, expected, f"{setting}, spilling", report)


def time_in_turns(session: Session, clusters: list[Colonnade], data: DataSet,
                  report: Report) -> list[float]:
    """For each cluster, the sum of each query's median time."""
    times: dict[Colonnade, dict[str, list[float]]] = {
        cluster: defaultdict(list) for cluster in clusters}
    cpu = {cluster: {port: cluster.cpu_seconds(port) for port in cluster.ports}
           for cluster in clusters}
    sent = {cluster: cluster.bytes_exchanged() for cluster in clusters}
    for _, name, cluster in itertools.product(range(session.runs), data.queries, clusters):
        times[cluster][name].append(cluster.query(data.queries[name]).seconds)
    totals: list[float] = [
        math.fsum(median(runs) for runs in times[cluster].values()) for cluster in clusters]
    for cluster, total in zip(clusters, totals):
        busiest = max(cluster.cpu_seconds(port) - before for port, before in cpu[cluster].items())
        exchanged = (cluster.bytes_exchanged() - sent[cluster]) / 1e6
        for title, unit, figure in [("all queries", "s", total),
                                    ("CPU time of the busiest", "s", busiest / session.runs),
                                    ("exchanged", "MB", exchanged / session.runs)]:
            report.measure(f"{len(cluster.ports)} nodes: {title}", unit).add(cluster.name, figure)
    return totals


def check_colocated_join(cluster: Colonnade, report: Report) -> None:
    """All that may travel is each other node's one row of partial aggregates."""
    plan = "\n".join(str(row[0]) for row in cluster.query(f"EXPLAIN ANALYZE {COLOCATED_JOIN}").rows)
    moved = sum(map(int, re.findall(r"\(sent (\d+) rows", plan))) - (len(cluster.ports) - 1)
    measure = report.measure(f"{len(cluster.ports)} nodes: a co-located join moves", "rows")
    measure.add(cluster.name, moved)
    if moved > 0:
        report.failures.append(f"a co-located join moved rows:\n{plan}")


@contextmanager
def pinned_cluster(session: Session, nodes: int, data: DataSet, expected: dict[str, Rows],
                   report: Report) -> Iterator[Colonnade]:
    """Loaded and warm. Its answers must be those of the first such cluster."""
    cores = sorted(os.sched_getaffinity(0))
    with replace(session, threads=1).colonnade(nodes) as cluster:
        load(cluster, data)
        for table in data.tables:
            cluster.query(f"OPTIMIZE TABLE {table}")
        for number, port in enumerate(cluster.ports):
            cluster.pin(port, cores[number % len(cores)])
        for name, sql in data.queries.items():
            rows = cluster.query(sql).rows
            check(rows, expected.setdefault(name, rows), data)
        check_colocated_join(cluster, report)
        if nodes > len(cores):
            report.notes.append(f"{nodes} nodes shared {len(cores)} cores: go by CPU time.")
        yield cluster


def scaling(session: Session, report: Report) -> None:
    """TPC-H with one replica on 1, 2, 4 and 8 nodes of one thread, each pinned to a core."""
    data = with_one_replica(data_set(session, "tpch"), TPCH_LAYOUT)
    start = partial(pinned_cluster, session, data=data, expected={}, report=report)
    with start(1) as one, start(2) as two:
        alone, together = time_in_turns(session, [one, two], data, report)
    report.notes.append(f"Two nodes are {alone / together:.2f} times as fast as one.")
    if len(os.sched_getaffinity(0)) >= 2 and alone / together < LEAST_SPEED_UP:
        report.failures.append(f"two nodes should be {LEAST_SPEED_UP} times as fast as one")
    for nodes in (4, 8):
        if nodes <= session.most_nodes:
            with start(nodes) as cluster:
                time_in_turns(session, [cluster], data, report)
