"""DuckDB on a file."""

from pathlib import Path

from bench.engines.embedded import Embedded
from bench.engines.engine import Keys, literal

# PostgreSQL's meanings, so that the answers can be compared.
SETTINGS = ["integer_division = true", "default_null_order = 'nulls_last_on_asc_first_on_desc'"]


class DuckDb(Embedded):
    name = "DuckDB"

    def __init__(self, folder: Path, threads: int) -> None:
        self._file = folder / "bench.duckdb"
        super().__init__(folder, [str(self._file), str(threads)], SETTINGS)

    def load(self, table: str, csv: Path) -> float:
        options = "HEADER, ALLOW_QUOTED_NULLS false"
        return self.query(f"COPY {table} FROM {literal(csv)} ({options})").seconds

    def settle(self, keys: Keys) -> None:
        self.query("CHECKPOINT")

    def bytes_on_disk(self) -> int:
        return self._file.stat().st_size
