"""Queries and loads through Colonnade's public HTTP endpoint."""

import http.client
import json
import time
from abc import abstractmethod
from contextlib import closing
from pathlib import Path

from bench.engines.cluster import read_body
from bench.engines.engine import Answer, SqlEngine


class HttpSql(SqlEngine):
    name = "Colonnade"
    _database = "main"
    _login: dict[str, str] = {}

    @abstractmethod
    def _connection(self, node: int) -> http.client.HTTPConnection:
        ...

    def _connect(self, node: int) -> "closing[http.client.HTTPConnection]":
        connection = self._connection(node)
        connection.connect()
        return closing(connection)

    def query(self, sql: str, node: int = 0) -> Answer:
        path = f"/v1/sql?database={self._database}"
        with self._connect(node) as connection:
            start = time.perf_counter()
            connection.request("POST", path, sql.encode(), self._login)
            body, end = read_body(connection)
        return Answer(end - start, json.loads(body)["rows"])

    def load(self, table: str, csv: Path, copies: int = 1, node: int = 0) -> float:
        """With `copies`, the rows are sent that many times over, as one file."""
        path = f"/v1/load/{table}?database={self._database}"
        with self._connect(node) as connection, open(csv, "rb") as file:
            header = file.readline()
            size = len(header) + copies * (csv.stat().st_size - len(header))
            start = time.perf_counter()
            connection.request("POST", path, header, {"Content-Length": str(size), **self._login})
            for _ in range(copies):
                connection.sock.sendfile(file, len(header))
            return read_body(connection)[1] - start
