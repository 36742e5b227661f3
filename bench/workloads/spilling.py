"""Queries that are too large for a node's memory."""

import time
from concurrent.futures import ThreadPoolExecutor

from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure, Rows
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import REFERENCE, DataSet, check, load
from bench.workloads.tpc import data_set, tpch_subject

MIB = 1 << 20
# Of the memory limit.
MOST_RESIDENT = 1.25
CROWD = 64


def limit_for(session: Session) -> int:
    """1 GiB at scale factor 10, and never less than 256 MiB."""
    return max(256, round(102.4 * session.scale)) * MIB


def reference_answers(session: Session, data: DataSet) -> dict[str, Rows]:
    kept = session.kept_folder(tpch_subject(session), REFERENCE)
    with session.duckdb(kept) as peer:
        if not (kept and (kept / "loaded").exists()):
            load(peer, data)
        return {name: peer.query(sql).rows for name, sql in data.queries.items()}


def run_all(cluster: Colonnade, data: DataSet, answers: dict[str, Rows], title: str,
            report: Report) -> None:
    seconds, agreed = 0.0, 0
    for name, sql in data.queries.items():
        try:
            answer = cluster.query(sql)
            check(answer.rows, answers[name], data)
            seconds, agreed = seconds + answer.seconds, agreed + 1
        except Failure as failure:
            report.failures.append(f"{title}, {name}: {failure}")
    report.measure(f"{title}, all queries", "s").add(cluster.name, seconds)
    spilled = cluster.query("SELECT sum(spilled_bytes) FROM system.queries").rows[0][0]
    report.measure(f"{title}, spilled", "MB").add(cluster.name, float(str(spilled)) / 1e6)
    report.notes.append(f"{title}: {agreed} of {len(data.queries)} answers agree with DuckDB's.")


def check_resident(cluster: Colonnade, limit: int, report: Report) -> None:
    peak = max(cluster.peak_memory(port) for port in cluster.ports)
    report.measure(f"peak resident, of {limit // MIB} MiB", "MiB").add(cluster.name, peak / MIB)
    if peak > MOST_RESIDENT * limit:
        report.failures.append(f"a node took {peak / limit:.2f} times its limit")


def cramped(session: Session, report: Report) -> None:
    """Loads and runs TPC-H in little memory: 1 GiB with --scale 10."""
    data, limit = data_set(session, "tpch"), limit_for(session)
    answers = reference_answers(session, data)
    with session.colonnade(memory_limit=limit) as node:
        report.measure("durable load", "s").add(node.name, load(node, data))
        run_all(node, data, answers, "tpch", report)
        check_resident(node, limit, report)


def crowd(session: Session, report: Report) -> None:
    """Sixty-four queries at once, each too large for the leader's 256 MiB."""
    rows, limit = 6_000_000, 256 * MIB
    oversized = [
        "SELECT count(*) FROM (SELECT note FROM crowd GROUP BY note) groups",
        "SELECT count(*) FROM crowd a JOIN crowd b USING (note)",
        "SELECT max(place) FROM (SELECT row_number() OVER (ORDER BY note) place FROM crowd) ranked",
        "SELECT count(DISTINCT note) FROM crowd",
    ]
    with session.colonnade(3, memory_limit=limit) as cluster:
        cluster.query("CREATE TABLE crowd AS SELECT id, md5(id::text) note "
                      f"FROM generate_series(1, {rows}) id")
        leader, term = cluster.ports.index(cluster.leader()), cluster.highest("term")
        short = report.measure("a short query meanwhile", "ms")
        start = time.perf_counter()
        with ThreadPoolExecutor(CROWD) as clients:
            running = [clients.submit(cluster.query, oversized[i % len(oversized)], leader)
                       for i in range(CROWD)]
            while not all(query.done() for query in running):
                answer = cluster.query("SELECT note FROM crowd WHERE id = 7", leader)
                short.add(cluster.name, answer.seconds * 1000)
                time.sleep(0.5)
        report.measure("all of them", "s").add(cluster.name, time.perf_counter() - start)
        for query in running:
            if query.exception() or query.result().rows != [[rows]]:
                report.failures.append(str(query.exception() or query.result().rows))
        if cluster.highest("term") != term:
            report.failures.append("there was an election")
        check_resident(cluster, limit, report)
