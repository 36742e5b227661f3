"""Small durable writes, failover, stability under load and restart."""

import itertools
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import quantiles

from bench.engines.cluster import Cluster, retry
from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads import flights

# etcd holds a write for a dead leader for seconds, so a client that wants to go on gives up early.
ATTEMPT_SECONDS = 0.05


@dataclass(frozen=True)
class Burst:
    per_second: float
    milliseconds: list[float]


def write_burst(cluster: Cluster, clients: int, writes: int) -> Burst:
    """Clients that each write to the leader, one write after another."""
    path, body, flags = cluster.write_request()
    body_file, log = cluster.folder / "body", cluster.folder / "requests.tsv"
    body_file.write_bytes(body)
    log.unlink(missing_ok=True)
    before = cluster.writes_kept()
    subprocess.run(["h2load", *flags, f"-c{clients}", f"-n{writes}", f"--data={body_file}",
                    f"--log-file={log}", f"http://127.0.0.1:{cluster.leader()}{path}"],
                   stdout=subprocess.DEVNULL, check=True)
    if (kept := cluster.writes_kept() - before) != writes:
        raise Failure(f"{cluster.name} has {kept} of {writes} writes")
    # Each line has a start, a status and a duration, in microseconds.
    requests = [[int(field) for field in line.split()] for line in log.read_text().splitlines()]
    span = max(start + took for start, _, took in requests) - min(each[0] for each in requests)
    return Burst(writes / span * 1e6, [took / 1000 for _, _, took in requests])


@contextmanager
def beside_etcd(session: Session) -> Iterator[list[Cluster]]:
    with session.colonnade(3) as product, session.etcd() as etcd:
        product.prepare_for_writes()
        etcd.prepare_for_writes()
        yield [product, etcd]


def writes(session: Session, report: Report) -> None:
    """Durable 100-byte writes on three nodes beside etcd."""
    with beside_etcd(session) as clusters:
        for name, clients, count in (("1 client", 1, 1000), ("64 clients", 64, 12_800)):
            rate = report.measure(f"{name}, rate", "1/s")
            p50, p99 = report.measure(f"{name}, p50", "ms"), report.measure(f"{name}, p99", "ms")
            for _, cluster in itertools.product(range(session.runs), clusters):
                burst = write_burst(cluster, clients, count)
                percentiles = quantiles(burst.milliseconds, n=100)
                rate.add(cluster.name, burst.per_second)
                p50.add(cluster.name, percentiles[49])
                p99.add(cluster.name, percentiles[98])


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
    with beside_etcd(session) as clusters:
        for _, cluster in itertools.product(range(session.runs), clusters):
            measure.add(cluster.name, time_failover(cluster) * 1000)
            cluster.start()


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

        jobs: list[Callable[[], object]] = [load_and_drop, lambda: write_burst(cluster, 64, 3200)]
        jobs += [partial(query_all, node) for node in range(3)]
        term = cluster.highest("term")
        deadline = time.monotonic() + session.load_seconds
        with ThreadPoolExecutor(len(jobs)) as pool:
            loads, bursts, *rounds = pool.map(partial(repeat_until, deadline), jobs)
        measure = report.measure(f"elections in {session.load_seconds:g} s", "")
        measure.add(cluster.name, cluster.highest("term") - term)
    report.notes.append(f"Meanwhile: {loads} loads, {bursts * 3200:,} writes and "
                        f"{sum(rounds) * len(flights.QUERIES):,} queries.")


def restart(session: Session, report: Report) -> None:
    """From start to ready after kill -9, for a node with 10,000 tablets and many commits."""
    with session.colonnade() as node:
        node.prepare_for_writes()
        for table in range(100):
            node.query(f"CREATE TABLE t{table} (n int) DISTRIBUTED BY (n) WITH (tablets = 100)")
            node.query(f"INSERT INTO t{table} VALUES " + ",".join(f"({n})" for n in range(500)))
        while (commits := node.highest("version")) < session.commits:
            write_burst(node, 64, 6400)
        kept = node.writes_kept()
        measure = report.measure(f"restart after {commits:,} commits", "ms")
        for _ in range(session.runs):
            node.close()
            start = time.perf_counter()
            node.start()
            measure.add(node.name, (time.perf_counter() - start) * 1000)
            if node.writes_kept() != kept:
                raise Failure(f"{node.writes_kept()} rows after a restart, instead of {kept}")
