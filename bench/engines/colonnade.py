"""Colonnade nodes of our own on loopback ports."""

import http.client
import time
from pathlib import Path

from bench.engines.cluster import PAYLOAD, Cluster, read_body, request, unused_ports
from bench.engines.engine import Keys
from bench.engines.http_sql import HttpSql
from bench.engines.postgres import Endpoint

EXCHANGED = "colonnade_exchange_sent_bytes_total"
WRITES = "CREATE TABLE writes (key int, value text)"
INSERT = f"INSERT INTO writes VALUES (1, '{PAYLOAD}')"


class Colonnade(Cluster, HttpSql):
    def __init__(self, binary: Path, folder: Path, size: int, threads: int,
                 memory_limit: int | None = None) -> None:
        super().__init__(folder, size)
        # A folder that was kept has a directory for each node, named after its port.
        self.ports = [int(each.name) for each in folder.iterdir() if each.is_dir()] or self.ports
        self._founders = list(self.ports)
        self._binary = binary
        self._threads = threads
        self._limit = ["--memory-limit", f"{memory_limit}B"] if memory_limit else []

    def command(self, port: int) -> list[str]:
        peers = ",".join(f"127.0.0.1:{peer}" for peer in self._founders)
        way_in = "--peers" if port in self._founders else "--join"
        return [str(self._binary), way_in, peers, "--listen", f"127.0.0.1:{port}",
                "--data", str(self.folder / str(port)), "--threads", str(self._threads),
                *self._limit]

    def add_node(self) -> None:
        self.ports += unused_ports(1)
        self.start()

    def check_ready(self, port: int) -> None:
        request(port, "/ready")

    def is_leader(self, port: int) -> bool:
        return bool(request(port, "/v1/status")["role"] == "leader")

    def endpoint(self) -> Endpoint:
        """The leader, for PostgreSQL's clients."""
        return Endpoint(self.name, self.leader(), "admin", "main")

    def highest(self, status_key: str) -> int:
        return max(int(request(port, "/v1/status")[status_key]) for port in self.ports)

    def bytes_exchanged(self) -> float:
        """By all the nodes' queries so far."""
        total = 0.0
        for node in range(len(self.ports)):
            with self._connect(node) as connection:
                connection.request("GET", "/metrics")
                lines = read_body(connection)[0].decode().splitlines()
            total += sum(float(line.split()[-1]) for line in lines if line.startswith(EXCHANGED))
        return total

    def _connection(self, node: int) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.ports[node], timeout=600)

    def settle(self, keys: Keys) -> None:
        """Waits until the nodes take under a tenth of a core, for two minutes at most."""
        for _ in range(240):
            before = sum(map(self.cpu_seconds, self.ports))
            time.sleep(0.5)
            if sum(map(self.cpu_seconds, self.ports)) - before < 0.05:
                return

    def bytes_on_disk(self, pattern: str = "*") -> int:
        """The blocks of the first node's files, logs included."""
        files = (self.folder / str(self.ports[0])).rglob(pattern)
        return sum(file.stat().st_blocks * 512 for file in files if file.is_file())

    def prepare_for_writes(self) -> None:
        self.query(WRITES)

    def write(self, port: int, timeout: float) -> None:
        request(port, "/v1/sql", INSERT, timeout)

    def write_request(self) -> tuple[str, bytes, list[str]]:
        return "/v1/sql", INSERT.encode(), ["--h1"]

    def writes_kept(self) -> int:
        return self.number("SELECT count(*) FROM writes")
