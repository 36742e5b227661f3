"""A frozen node, the speed of a rebuild, and the balance after a join."""

import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, quantiles

from bench.engines.cluster import retry
from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads import flights


def p99(work: Callable[[], object], times: int = 1000) -> float:
    milliseconds = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        milliseconds.append((time.perf_counter() - start) * 1000)
    return quantiles(milliseconds, n=100)[98]


def frozen(session: Session, report: Report) -> None:
    """Reads and writes from one second after one of three nodes is frozen."""
    with session.colonnade(3) as cluster:
        cluster.prepare_for_writes()
        cluster.query("CREATE TABLE reads AS SELECT n FROM generate_series(1, 100000) AS n")
        for role in ("follower", "leader"):
            writes = report.measure(f"frozen {role}, write p99", "ms")
            reads = report.measure(f"frozen {role}, read p99", "ms")
            for _ in range(session.runs):
                leader = cluster.leader()
                client, other = (port for port in cluster.ports if port != leader)
                victim = leader if role == "leader" else other
                for name in ("usual", cluster.name):
                    if name == cluster.name:
                        cluster.send_signal(victim, signal.SIGSTOP)
                        time.sleep(1)
                    node = cluster.ports.index(client)
                    writes.add(name, p99(lambda: cluster.write(client, timeout=10)))
                    reads.add(name, p99(lambda: cluster.query("SELECT sum(n) FROM reads", node)))
                cluster.send_signal(victim, signal.SIGCONT)
                wait_for_rest(cluster)


def wait_for_rest(cluster: Colonnade) -> None:
    def check() -> None:
        if cluster.number("SELECT count(*) FROM system.tablets WHERE health <> 'healthy'"):
            time.sleep(0.05)
            raise Failure("some tablets are not healthy")

    retry(check, patience=600)


def fill(cluster: Colonnade, megabytes: int) -> None:
    """Rows that do not compress."""
    cluster.query("ALTER SYSTEM SET clone_bandwidth = '1TiB'")
    cluster.query("CREATE TABLE noise (n bigint, a float8, b float8, c float8, d float8) "
                  "DISTRIBUTED BY (n)")
    cluster.query("INSERT INTO noise SELECT n, random(), random(), random(), random() "
                  f"FROM generate_series(1, {megabytes * 1_000_000 // 32}) AS n")
    wait_for_rest(cluster)


def time_copy(files: list[Path], into: Path) -> float:
    into.mkdir()
    start = time.perf_counter()
    for file in files:
        with open(into / file.name, "wb") as copy:
            copy.write(file.read_bytes())
            copy.flush()
            os.fsync(copy.fileno())
    return time.perf_counter() - start


def rebuild(session: Session, report: Report) -> None:
    """A new node's replicas, from its start until they are whole, beside a plain synced copy."""
    speed = report.measure("speed", "MB/s")
    for _ in range(session.runs):
        with session.colonnade() as cluster:
            fill(cluster, 1500)
            size = cluster.number("SELECT sum(bytes) FROM system.tablets")
            files = sorted(cluster.folder.rglob("*.seg"))
            speed.add("synced copy", size / time_copy(files, cluster.folder / "copy") / 1e6)

            def check_whole() -> None:
                if cluster.number("SELECT sum(bytes) FROM system.replicas") < 2 * size:
                    time.sleep(0.02)
                    raise Failure("the new replicas are not whole")

            start = time.perf_counter()
            cluster.add_node()
            retry(check_whole, patience=600)
            speed.add(cluster.name, size / (time.perf_counter() - start) / 1e6)


def join(session: Session, report: Report) -> None:
    """The balance after a fourth node has joined three."""
    with session.colonnade(3) as cluster:
        fill(cluster, 100)
        cluster.query(flights.SCHEMA)
        cluster.load("flights", flights.csv_file(session))

        def placement() -> dict[tuple[object, object], int]:
            rows = cluster.query("SELECT tablet_id, node, t.bytes FROM system.replicas "
                                 "JOIN system.tablets t USING (tablet_id)").rows
            return {(tablet, node): int(str(size)) for tablet, node, size in rows}

        # Every replica that appears counts as moved, until none has for a while.
        last = placement()
        moved = 0
        cluster.add_node()
        changed_at = time.monotonic()
        while time.monotonic() < changed_at + 10:
            now = placement()
            if now.keys() != last.keys():
                moved += sum(size for replica, size in now.items() if replica not in last)
                last, changed_at = now, time.monotonic()
            time.sleep(0.1)
        wait_for_rest(cluster)

        held = [int(str(size)) for size, in cluster.query("SELECT bytes FROM system.nodes").rows]
        furthest = max(abs(size / mean(held) - 1) for size in held)
        report.measure("furthest from the mean", "%").add(cluster.name, furthest * 100)
        measure = report.measure("moved", "MB")
        measure.add(cluster.name, moved / 1e6)
        measure.add("the least", mean(held) / 1e6)
