"""One run of the benchmarks: its settings, and databases on demand."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult

from bench.engines.clickhouse import ClickHouse
from bench.engines.colonnade import Colonnade
from bench.engines.duckdb import DuckDb
from bench.engines.etcd import Etcd
from bench.engines.postgres import Postgres, reachable
from bench.engines.postgres_sql import PostgresSql


@dataclass(frozen=True)
class Session:
    """The fields are the options of `bench/options.py`."""

    binary: Path
    cache: Path
    threads: int
    runs: int
    scale: float
    size: float
    load_seconds: float
    commits: int
    most_nodes: int
    peers: list[str] | None
    queries: list[str] | None
    three_nodes: bool
    cold: bool
    reuse: bool
    cluster: SplitResult | None

    def sized(self, count: int) -> int:
        return max(2, round(count * self.size))

    def wants(self, peer: str, is_usual: bool) -> bool:
        return is_usual if self.peers is None else peer.lower() in self.peers

    @contextmanager
    def _folder(self, kept: Path | None = None, parent: Path | None = None) -> Iterator[Path]:
        if kept:
            yield kept
            return
        # Not the system's temporary folder, which may be in memory.
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=parent or self.cache) as folder:
            yield Path(folder)

    def kept_folder(self, subject: str, engine: str) -> Path | None:
        """With --reuse, one that outlasts the run. It is emptied unless it has a file `loaded`."""
        if not self.reuse:
            return None
        folder = self.cache / "kept" / f"{subject} {engine}".lower().replace(" ", "-")
        if not (folder / "loaded").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        return folder

    @contextmanager
    def colonnade(self, nodes: int = 1, memory_limit: int | None = None,
                  kept: Path | None = None) -> Iterator[Colonnade]:
        with self._folder(kept) as folder:
            cluster = Colonnade(self.binary, folder, nodes, self.threads, memory_limit)
            with closing(cluster):
                cluster.start()
                yield cluster

    @contextmanager
    def duckdb(self, kept: Path | None = None) -> Iterator[DuckDb]:
        with self._folder(kept) as folder, closing(DuckDb(folder, self.threads)) as engine:
            yield engine

    @contextmanager
    def clickhouse(self, kept: Path | None = None) -> Iterator[ClickHouse]:
        with self._folder(kept) as folder:
            with closing(ClickHouse(folder, self.threads, self.cache)) as engine:
                yield engine

    @contextmanager
    def etcd(self) -> Iterator[Etcd]:
        with self._folder() as folder, closing(Etcd(folder)) as cluster:
            cluster.start()
            yield cluster

    @contextmanager
    def postgres(self, standbys: int = 0, kept: Path | None = None) -> Iterator[Postgres]:
        with self._folder(kept, reachable(self.cache)) as folder:
            with closing(Postgres(folder, standbys)) as server:
                server.start()
                yield server

    @contextmanager
    def postgres_sql(self, kept: Path | None = None) -> Iterator[PostgresSql]:
        with self.postgres(kept=kept) as server:
            with closing(PostgresSql(server.endpoint, self.threads)) as engine:
                yield engine
