"""PostgreSQL as a peer for queries, through one psql, which does the timing."""

import re
import subprocess
from pathlib import Path

from bench.engines.engine import (TIMEOUT_SECONDS, Answer, Failure, Keys, Rows, SqlEngine, Timeout,
                                  literal)
from bench.engines.postgres import PROGRAMS, Endpoint

FIELD_END, NULL, ANSWER_END = "\x1f", "\x1a", "\x03"


class PostgresSql(SqlEngine):
    name = "PostgreSQL"

    def __init__(self, server: Endpoint, threads: int) -> None:
        self._server = server
        self._psql = subprocess.Popen(
            [str(PROGRAMS / "psql"), "-XAtq", f"-F{FIELD_END}", f"-Pnull={NULL}", server.address()],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        # What its users would set for such queries on a solid-state disk.
        self.query(f"SET max_parallel_workers_per_gather = {threads - 1}; SET work_mem = '256MB';"
                   "SET random_page_cost = 1.1; SET jit = off;"
                   f"SET statement_timeout = '{TIMEOUT_SECONDS}s'")

    def _send(self, script: str) -> Answer:
        assert self._psql.stdin and self._psql.stdout
        print(f"\\timing on\n{script}\n\\echo {ANSWER_END}", file=self._psql.stdin, flush=True)
        lines = []
        while (line := self._psql.stdout.readline()) not in (f"{ANSWER_END}\n", ""):
            lines.append(line.rstrip("\n"))
        if not line or any(each.startswith("ERROR:") for each in lines):
            text = f"{self.name}: {' '.join(lines)}"
            raise Timeout(text) if "statement timeout" in text else Failure(text)
        seconds = 0.0
        rows: Rows = []
        for line in lines:
            if timing := re.match(r"Time: ([\d.]+) ms", line):
                seconds += float(timing[1]) / 1000
            else:
                rows.append([None if cell == NULL else cell for cell in line.split(FIELD_END)])
        return Answer(seconds, rows)

    def query(self, sql: str) -> Answer:
        return self._send(f"{sql.rstrip().rstrip(';')};")

    def load(self, table: str, csv: Path) -> float:
        return self._send(f"BEGIN; SET LOCAL statement_timeout = 0;\n"
                          f"\\copy {table} FROM {literal(csv)} CSV HEADER\nCOMMIT;").seconds

    def settle(self, keys: Keys) -> None:
        script = ["SET maintenance_work_mem = '1GB'"]
        for table, (primary, *foreign) in keys.items():
            script.append(f"ALTER TABLE {table} ADD PRIMARY KEY ({primary})")
            script += [f"CREATE INDEX ON {table} ({columns})" for columns in foreign]
        self._server.psql(";".join([*script, "VACUUM ANALYZE", "CHECKPOINT"]))

    def bytes_on_disk(self) -> int:
        return self.number("SELECT pg_database_size(current_database())")

    def close(self) -> None:
        self._psql.kill()
        self._psql.communicate()
