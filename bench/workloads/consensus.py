"""Small durable writes, failover, stability under load and restart."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from bench.engines.cluster import Cluster, retry
from bench.engines.colonnade import WRITES, Colonnade
from bench.generators import Burst, check_kept, http_burst, pgbench, postgres_burst
from bench.report import PRODUCT, Report
from bench.session import Session
from bench.workloads import flights

# etcd holds a write for a dead leader for seconds, so a client that wants to go on gives up early.
ATTEMPT_SECONDS = 0.05
BY_PGBENCH = f"{PRODUCT} by pgbench"
CLIENTS = 64


def time_writes(session: Session, report: Report, senders: dict[str, Callable[[int, int], Burst]],
                clients: int, each: int) -> None:
    """Each peer is compared with the product under the same load generator."""
    name = "1 client" if clients == 1 else f"{clients} clients"
    rate = report.measure(f"{name}, rate", "1/s")
    p50, p99 = report.measure(f"{name}, p50", "ms"), report.measure(f"{name}, p99", "ms")
    for measure in (rate, p50, p99):
        measure.rivals["PostgreSQL"] = BY_PGBENCH
    for run, engine in itertools.product(range(session.runs + 1), senders):
        burst = senders[engine](clients, each)
        if run > 0:
            rate.add(engine, burst.per_second())
            p50.add(engine, burst.milliseconds(50))
            p99.add(engine, burst.milliseconds(99))
    for peer in rate.ratios():
        if clients == 1:
            report.compare(p50, peer, at_most=1 if peer == "etcd" else None)
        else:
            report.compare(rate, peer, at_least=2)
            report.compare(p99, peer, at_most=1)


def writes(session: Session, report: Report) -> None:
    """Durable 100-byte writes on three nodes, beside etcd and PostgreSQL with quorum standbys."""
    with session.colonnade(3) as product, ExitStack() as peers:
        product.prepare_for_writes()
        senders: dict[str, Callable[[int, int], Burst]] = {PRODUCT: partial(http_burst, product)}
        if session.wants("etcd", is_usual=True):
            etcd = peers.enter_context(session.etcd())
            etcd.prepare_for_writes()
            senders[etcd.name] = partial(http_burst, etcd)
        senders[BY_PGBENCH] = partial(postgres_burst, product.endpoint())
        if session.wants("PostgreSQL", is_usual=True):
            postgres = peers.enter_context(session.postgres(standbys=2))
            postgres.endpoint.psql(WRITES)
            senders[postgres.name] = partial(postgres_burst, postgres.endpoint)
        time_writes(session, report, senders, 1, session.sized(1000))
        time_writes(session, report, senders, CLIENTS, session.sized(400))


def time_failover(cluster: Cluster) -> float:
    leader = cluster.leader()
    cluster.write(leader, timeout=10)
    survivors = itertools.cycle(port for port in cluster.ports if port != leader)
    start = time.perf_counter()
    cluster.kill(leader)
    retry(lambda: cluster.write(next(survivors), ATTEMPT_SECONDS))
    return time.perf_counter() - start


def failover(session: Session, report: Report) -> None:
    """From kill -9 of the leader to the next acknowledged write, beside etcd."""
    measure = report.measure("kill -9 to the next write", "ms")
    with session.colonnade(3) as product, session.etcd() as etcd:
        clusters: list[Cluster] = [product, etcd]
        for cluster in clusters:
            cluster.prepare_for_writes()
        for _, cluster in itertools.product(range(session.runs), clusters):
            measure.add(cluster.name, time_failover(cluster) * 1000)
            cluster.start()
    report.compare(measure, etcd.name)


def repeat_until(deadline: float, work: Callable[[], object]) -> int:
    rounds = 0
    while time.monotonic() < deadline:
        work()
        rounds += 1
    return rounds


def elections(session: Session, report: Report) -> None:
    """Elections on three nodes that are saturated with loads, queries and writes."""
    csv = flights.csv_file(session)
    with session.colonnade(3) as cluster:
        cluster.prepare_for_writes()
        cluster.query(flights.SCHEMA)
        cluster.load("flights", csv)

        def load_and_drop() -> None:
            cluster.query(flights.SCHEMA.replace("flights", "scratch"))
            cluster.load("scratch", csv, node=1)
            cluster.query("DROP TABLE scratch")

        def query_all(node: int) -> None:
            for sql in flights.QUERIES.values():
                cluster.query(sql, node)

        jobs: list[Callable[[], object]] = [load_and_drop, lambda: http_burst(cluster, 64, 50)]
        jobs += [partial(query_all, node) for node in range(3)]
        term = cluster.highest("term")
        deadline = time.monotonic() + session.load_seconds
        with ThreadPoolExecutor(len(jobs)) as pool:
            loads, bursts, *rounds = pool.map(partial(repeat_until, deadline), jobs)
        measure = report.measure(f"elections in {session.load_seconds:g} s", "")
        measure.add(cluster.name, cluster.highest("term") - term)
    report.notes.append(f"Meanwhile: {loads} loads, {bursts * 3200:,} writes and "
                        f"{sum(rounds) * len(flights.QUERIES):,} queries.")


def make_commits(node: Colonnade, commits: int) -> None:
    """Concurrent writes to one table share a record, so each client has a table of its own."""
    node.query(";".join(f"CREATE TABLE w{client} (n int)" for client in range(CLIENTS)))
    while (missing := commits - node.highest("version")) > 0:
        each = min(missing // CLIENTS + 1, 2000)
        pgbench(node.endpoint(), "INSERT INTO w:client_id VALUES (1)", CLIENTS, each)


def restart(session: Session, report: Report) -> None:
    """From start to ready after kill -9, for a node with 10,000 tablets and many commits."""
    with session.colonnade() as node:
        tables = [f"t{table}" for table in range(session.sized(100))]
        for table in tables:
            node.query(f"CREATE TABLE {table} (n int) DISTRIBUTED BY (n) WITH (tablets = 100)")
            node.query(f"INSERT INTO {table} VALUES " + ",".join(f"({n})" for n in range(500)))
        make_commits(node, session.commits)
        tables += [f"w{client}" for client in range(CLIENTS)]

        def count_rows() -> int:
            return sum(node.number(f"SELECT count(*) FROM {table}") for table in tables)

        rows = count_rows()
        measure = report.measure(f"restart after {node.highest('version'):,} commits", "ms")
        for _ in range(session.runs):
            node.close()
            start = time.perf_counter()
            node.start()
            measure.add(node.name, (time.perf_counter() - start) * 1000)
            check_kept(node.name, count_rows(), rows)
