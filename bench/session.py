"""One run of the benchmarks: its settings, and fresh databases on demand."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.engines.colonnade import Colonnade
from bench.engines.duckdb import DuckDb
from bench.engines.etcd import Etcd
from bench.engines.postgres import Postgres


@dataclass(frozen=True)
class Session:
    binary: Path
    cache: Path
    threads: int
    runs: int
    scale: float
    load_seconds: float
    commits: int
    size: float

    def sized(self, count: int) -> int:
        return max(2, round(count * self.size))

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        # Not the system's temporary folder, which may be in memory.
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.cache) as folder:
            yield Path(folder)

    @contextmanager
    def colonnade(self, nodes: int = 1, memory_limit: int | None = None) -> Iterator[Colonnade]:
        with self._folder() as folder:
            cluster = Colonnade(self.binary, folder, nodes, self.threads, memory_limit)
            with closing(cluster):
                cluster.start()
                yield cluster

    @contextmanager
    def duckdb(self) -> Iterator[DuckDb]:
        with self._folder() as folder, closing(DuckDb(folder, self.threads)) as engine:
            yield engine

    @contextmanager
    def etcd(self) -> Iterator[Etcd]:
        with self._folder() as folder, closing(Etcd(folder)) as cluster:
            cluster.start()
            yield cluster

    @contextmanager
    def postgres(self, standbys: int = 0) -> Iterator[Postgres]:
        with closing(Postgres(self.cache, standbys)) as server:
            server.start()
            yield server
