"""A cluster that is already running, in which only a scratch database is touched."""

import base64
import http.client
import os
import secrets
from urllib.parse import SplitResult, unquote, urlsplit

from bench.engines.http_sql import HttpSql

DEFAULT_PORT = 7400


def cluster_url(text: str) -> SplitResult:
    url = urlsplit(text)
    if (url.scheme not in ("http", "https") or not url.hostname or url.port == 0
            or url.path.strip("/") or url.query or url.password):
        raise ValueError("it must be http[s]://[USER@]HOST[:PORT], with any password in "
                         "COLONNADE_PASSWORD")
    return url


def login(url: SplitResult) -> dict[str, str]:
    if token := os.environ.get("COLONNADE_TOKEN"):
        return {"Authorization": f"Bearer {token}"}
    password = os.environ.get("COLONNADE_PASSWORD", "")
    if not url.username and not password:
        return {}
    pair = f"{unquote(url.username or 'admin')}:{password}"
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


class OwnCluster(HttpSql):
    def __init__(self, url: SplitResult) -> None:
        self._url = url
        self._login = login(url)
        scratch = f"bench_{secrets.token_hex(6)}"
        self.query(f"CREATE DATABASE {scratch}")
        self._database = scratch
        print(f"Working in the database {scratch}, which is dropped at the end.", flush=True)

    def _connection(self, node: int) -> http.client.HTTPConnection:
        host, port = str(self._url.hostname), self._url.port or DEFAULT_PORT
        if self._url.scheme == "https":
            return http.client.HTTPSConnection(host, port, timeout=600)
        return http.client.HTTPConnection(host, port, timeout=600)

    def bytes_on_disk(self) -> int:
        """One copy of the tablets, without the logs."""
        return self.number("SELECT sum(bytes) FROM system.tablets "
                           f"WHERE database_name = '{self._database}'")

    def close(self) -> None:
        scratch, self._database = self._database, HttpSql._database
        self.query(f"DROP DATABASE {scratch} CASCADE FORCE")
