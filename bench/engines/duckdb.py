"""DuckDB on a file, in a process of its own."""

import json
import subprocess
from pathlib import Path

from bench.engines.engine import Answer, Failure, SqlEngine


class DuckDb(SqlEngine):
    name = "DuckDB"

    def __init__(self, folder: Path, threads: int) -> None:
        self._file = folder / "bench.duckdb"
        worker = Path(__file__).with_name("duckdb_worker.mjs")
        self._worker = subprocess.Popen(
            ["node", worker, self._file, str(threads)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        # PostgreSQL's meanings, so that the answers can be compared.
        self.query("SET integer_division = true")
        self.query("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")

    def query(self, sql: str) -> Answer:
        assert self._worker.stdin and self._worker.stdout
        print(json.dumps(sql), file=self._worker.stdin, flush=True)
        reply = json.loads(self._worker.stdout.readline() or '{"error": "its process ended"}')
        if "error" in reply:
            raise Failure(f"{self.name}: {reply['error']}")
        return Answer(reply["seconds"], reply["rows"])

    def load(self, table: str, csv: Path) -> float:
        path = str(csv).replace("'", "''")
        options = "HEADER, ALLOW_QUOTED_NULLS false"
        return self.query(f"COPY {table} FROM '{path}' ({options})").seconds

    def bytes_on_disk(self) -> int:
        self.query("CHECKPOINT")
        return self._file.stat().st_size

    def close(self) -> None:
        self._worker.kill()
        self._worker.communicate()
