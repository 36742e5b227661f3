"""What a node costs when nobody uses it, and how soon it can be used."""

import shutil
import time

from bench.engines.colonnade import Colonnade
from bench.generators import check_kept
from bench.report import PRODUCT, Headline, Measure, Report
from bench.session import Session

TABLES, TABLETS, ROWS = 10, 100, 1000
# The allocator keeps freed memory for 10 s.
SETTLE_SECONDS = 12


def judge(report: Report, measure: Measure, figure: float, at_most: float) -> None:
    report.headlines.append(Headline(measure.name, figure, measure.unit, at_most=at_most))


def time_start(node: Colonnade) -> float:
    start = time.perf_counter()
    node.start()
    return (time.perf_counter() - start) * 1000


def time_starts(session: Session, report: Report) -> None:
    fresh = report.measure("start to ready, fresh", "ms")
    again = report.measure("start to ready, after kill -9", "ms")
    with session.colonnade() as node:
        for _ in range(session.runs):
            node.close()
            shutil.rmtree(node.folder / str(node.ports[0]))
            fresh.add(PRODUCT, time_start(node))
            node.prepare_for_writes()
            node.write(node.ports[0], timeout=10)
            node.close()
            again.add(PRODUCT, time_start(node))
            check_kept(PRODUCT, node.writes_kept(), 1)
    for measure in (fresh, again):
        judge(report, measure, measure.median(PRODUCT), at_most=200)


def idle(session: Session, report: Report) -> None:
    """Memory and CPU of an idle node, and of three with 1,000 tablets; the time to start."""
    time_starts(session, report)
    with session.colonnade() as single, session.colonnade(3) as three:
        for table in range(TABLES):
            three.query(f"CREATE TABLE t{table} (n int) DISTRIBUTED BY (n) "
                        f"WITH (tablets = {TABLETS})")
            three.query(f"INSERT INTO t{table} SELECT generate_series(1, {ROWS})")
        time.sleep(SETTLE_SECONDS)
        clusters = {"one empty node": single, f"each of 3, {TABLES * TABLETS:,} tablets": three}
        before = {port: each.cpu_seconds(port) for each in clusters.values() for port in each.ports}
        start = time.monotonic()
        time.sleep(session.load_seconds)
        seconds = time.monotonic() - start
        for name, cluster in clusters.items():
            memory = report.measure(f"{name}, resident", "MiB")
            cpu = report.measure(f"{name}, CPU", "% of a core")
            for port in cluster.ports:
                memory.add(PRODUCT, cluster.resident_memory(port) / 2**20)
                cpu.add(PRODUCT, (cluster.cpu_seconds(port) - before[port]) / seconds * 100)
            judge(report, memory, max(memory.samples[PRODUCT]), at_most=50)
            judge(report, cpu, max(cpu.samples[PRODUCT]), at_most=1)
