"""Clients that each send one write after another, from one thread of a program in C."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from bench.engines.cluster import PAYLOAD, Cluster
from bench.engines.engine import Failure
from bench.engines.postgres import Endpoint


@dataclass(frozen=True)
class Burst:
    # When each write began and how long it took, in microseconds.
    writes: list[tuple[int, int]]

    def per_second(self) -> float:
        span = max(start + took for start, took in self.writes) - min(self.writes)[0]
        return len(self.writes) / span * 1e6

    def milliseconds(self, percentile: int) -> float:
        return quantiles((took for _, took in self.writes), n=100)[percentile - 1] / 1000


def check_kept(name: str, kept: int, sent: int) -> None:
    if kept != sent:
        raise Failure(f"{name} has {kept} of {sent} writes")


def http_burst(cluster: Cluster, clients: int, each: int) -> Burst:
    path, body, flags = cluster.write_request()
    body_file, log = cluster.folder / "body", cluster.folder / "requests.tsv"
    body_file.write_bytes(body)
    log.unlink(missing_ok=True)
    before = cluster.writes_kept()
    subprocess.run(["h2load", *flags, f"-c{clients}", f"-n{clients * each}", f"--data={body_file}",
                    f"--log-file={log}", f"http://127.0.0.1:{cluster.leader()}{path}"],
                   stdout=subprocess.DEVNULL, check=True)
    check_kept(cluster.name, cluster.writes_kept() - before, clients * each)
    requests = [line.split() for line in log.read_text().splitlines()]
    if refused := sum(status != "200" for _, status, _ in requests):
        raise Failure(f"{cluster.name} refused {refused} writes")
    return Burst([(int(start), int(took)) for start, _, took in requests])


def pgbench(server: Endpoint, script: str, clients: int, each: int, *flags: str) -> Burst:
    with tempfile.TemporaryDirectory() as folder:
        server.run("pgbench", "-n", f"-c{clients}", f"-t{each}", "-f-", "-l",
                   f"--log-prefix={folder}/log", *flags, script=script)
        lines = [line.split() for line in next(Path(folder).iterdir()).read_text().splitlines()]
    # A line has the client, a count, the duration or "failed", the script and when it ended.
    writes = [(int(second) * 10**6 + int(micro) - int(took), int(took))
              for _, _, took, _, second, micro in lines if took.isdigit()]
    if refused := clients * each - len(writes):
        raise Failure(f"{server.name} refused {refused} writes")
    return Burst(writes)


def postgres_burst(server: Endpoint, clients: int, each: int) -> Burst:
    """Prepared inserts into `writes`, each with a key of its own."""
    count = "SELECT count(*) FROM writes"
    before = int(server.psql(count))
    script = (f"\\set key {before} + :n * {clients} + :client_id\n\\set n :n + 1\n"
              f"INSERT INTO writes VALUES (:key, '{PAYLOAD}')")
    burst = pgbench(server, script, clients, each, "-Mprepared", "-Dn=0")
    check_kept(server.name, int(server.psql(count)) - before, clients * each)
    return burst
