"""A long stream of single-row inserts, and what it leaves behind."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench.engines.cluster import PAYLOAD, read_body
from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads.consensus import write_burst

CLIENTS = 64
ROWS = 1_000_000
STAGES = 5


def keyed_burst(cluster: Colonnade, first: int, rows: int) -> float:
    """Each row has a key of its own, which h2load cannot send. Python's threads limit the rate."""
    port = cluster.leader()

    def send_share(client: int) -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            for key in range(first + client, first + rows, CLIENTS):
                sql = f"INSERT INTO writes VALUES ({key}, '{PAYLOAD}')"
                connection.request("POST", "/v1/sql", sql.encode())
                read_body(connection)

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send_share, range(CLIENTS)))
    rate = rows / (time.perf_counter() - start)
    if (kept := cluster.writes_kept()) != first + rows:
        raise Failure(f"{cluster.name} has {kept} of {first + rows} rows")
    return rate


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
    rows = ROWS // STAGES
    for kind, key in (("no key", ""), ("keyed", "PRIMARY KEY")):
        with session.colonnade(3) as cluster:
            cluster.query(f"CREATE TABLE writes (key int {key}, value text)")
            rate = report.measure(f"{kind}, rate", "1/s")
            for stage in range(STAGES):
                rate.add(cluster.name, keyed_burst(cluster, stage * rows, rows) if key
                         else write_burst(cluster, CLIENTS, rows).per_second)
                if stage in (0, STAGES - 1):
                    report_footprint(cluster, report, f"{kind}, {(stage + 1) * rows:,} rows")
            report.notes.append(f"{kind}: {cluster.highest('version'):,} commit records.")
