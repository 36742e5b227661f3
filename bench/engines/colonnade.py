"""Colonnade, through its public HTTP endpoint."""

import http.client
import json
import time
from contextlib import closing
from pathlib import Path

from bench.engines.cluster import PAYLOAD, Cluster, read_body, request, unused_ports
from bench.engines.engine import Answer, SqlEngine
from bench.engines.postgres import Endpoint

EXCHANGED = "colonnade_exchange_sent_bytes_total"
WRITES = "CREATE TABLE writes (key int, value text)"
INSERT = f"INSERT INTO writes VALUES (1, '{PAYLOAD}')"


class Colonnade(Cluster, SqlEngine):
    name = "Colonnade"

    def __init__(self, binary: Path, folder: Path, size: int, threads: int,
                 memory_limit: int | None = None) -> None:
        super().__init__(folder, size)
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

    def _connect(self, node: int) -> "closing[http.client.HTTPConnection]":
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[node], timeout=600)
        connection.connect()
        return closing(connection)

    def query(self, sql: str, node: int = 0) -> Answer:
        with self._connect(node) as connection:
            start = time.perf_counter()
            connection.request("POST", "/v1/sql", sql.encode())
            body, end = read_body(connection)
        return Answer(end - start, json.loads(body)["rows"])

    def load(self, table: str, csv: Path, copies: int = 1, node: int = 0) -> float:
        """With `copies`, the rows are sent that many times over, as one file."""
        with self._connect(node) as connection, open(csv, "rb") as file:
            header = file.readline()
            size = len(header) + copies * (csv.stat().st_size - len(header))
            start = time.perf_counter()
            connection.request("POST", f"/v1/load/{table}", header, {"Content-Length": str(size)})
            for _ in range(copies):
                connection.sock.sendfile(file, len(header))
            return read_body(connection)[1] - start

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
