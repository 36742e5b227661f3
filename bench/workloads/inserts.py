"""A long stream of single-row inserts, and what it leaves behind."""

from bench.engines.colonnade import Colonnade
from bench.generators import http_burst, postgres_burst
from bench.report import Report
from bench.session import Session

CLIENTS = 64
ROWS = 1_000_000
STAGES = 5


def report_footprint(cluster: Colonnade, report: Report, name: str) -> None:
    cluster.query("CHECKPOINT")
    folder = cluster.folder / str(cluster.ports[0])
    image = max(folder.rglob("image.*[0-9]"), key=lambda path: int(path.suffix[1:]))
    files = sum(1 for path in folder.rglob("*") if path.is_file())
    report.measure(f"{name}, files on a node", "").add(cluster.name, files)
    report.measure(f"{name}, catalog image", "KiB").add(cluster.name, image.stat().st_size / 2**10)
    peak = max(map(cluster.peak_memory, cluster.ports))
    report.measure(f"{name}, peak memory", "MiB").add(cluster.name, peak / 2**20)


def inserts(session: Session, report: Report) -> None:
    """A million single-row inserts from 64 connections on three nodes, without and with a key."""
    each = session.sized(ROWS // STAGES // CLIENTS)
    for kind, key in (("no key", ""), ("keyed", "PRIMARY KEY")):
        with session.colonnade(3) as cluster:
            cluster.query(f"CREATE TABLE writes (key int {key}, value text)")
            rate = report.measure(f"{kind}, rate", "1/s")
            for stage in range(STAGES):
                # h2load cannot give each row a key of its own.
                burst = (postgres_burst(cluster.endpoint(), CLIENTS, each) if key
                         else http_burst(cluster, CLIENTS, each))
                rate.add(cluster.name, burst.per_second())
                if stage in (0, STAGES - 1):
                    report_footprint(cluster, report, f"{kind}, {cluster.writes_kept():,} rows")
            report.notes.append(f"{kind}: {cluster.highest('version'):,} commit records.")
