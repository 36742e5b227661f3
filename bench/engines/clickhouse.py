"""ClickHouse, as its makers' library chDB."""

import re
import subprocess
from pathlib import Path

from bench.engines.embedded import Embedded
from bench.engines.engine import TIMEOUT_SECONDS, Answer, Failure, Keys, Timeout, literal

CHDB_VERSION = "3.4.0"
DURABLE = "fsync_after_insert = 1, fsync_part_directory = 1"


def installed(cache: Path) -> Path:
    """Not with the other packages, as it takes half a gigabyte and few runs need it."""
    prefix = cache / f"chdb-{CHDB_VERSION}"
    if not (prefix / "package-lock.json").exists():
        subprocess.run(["npm", "install", "--prefix", prefix, "--ignore-scripts", "--silent",
                        "--no-audit", "--no-fund", f"chdb@{CHDB_VERSION}"], check=True)
    return prefix


class ClickHouse(Embedded):
    name = "ClickHouse"
    truncates_decimals = True

    def __init__(self, folder: Path, threads: int, cache: Path) -> None:
        # The cache of conditions would keep what a filter found from one timed run to the next.
        super().__init__(folder, [str(folder / "data"), str(installed(cache))], [
            f"max_threads = {threads}", f"max_insert_threads = {threads}", "join_use_nulls = 1",
            "use_query_condition_cache = 0", "output_format_decimal_trailing_zeros = 1",
            "output_format_json_quote_decimals = 1", "input_format_csv_trim_whitespaces = 0"])

    def query(self, sql: str) -> Answer:
        if sql.lstrip().upper().startswith(("SELECT", "WITH")):
            sql = f"{sql.rstrip().rstrip(';')} SETTINGS max_execution_time = {TIMEOUT_SECONDS}"
        try:
            return super().query(sql)
        except Failure as failure:
            raise Timeout(failure) if "TIMEOUT_EXCEEDED" in str(failure) else failure

    def create(self, schema: str, keys: Keys) -> None:
        for statement, table in re.findall(r"(CREATE TABLE (\w+)[^;]*)", schema):
            self.query(f"{statement} ENGINE MergeTree ORDER BY ({keys[table][0]}) "
                       f"SETTINGS {DURABLE}")

    def load(self, table: str, csv: Path) -> float:
        return self.query(f"INSERT INTO {table} FROM INFILE {literal(csv)} "
                          "FORMAT CSVWithNames").seconds

    def settle(self, keys: Keys) -> None:
        for table in keys:
            self.query(f"OPTIMIZE TABLE {table} FINAL")

    def bytes_on_disk(self) -> int:
        return self.number("SELECT sum(bytes_on_disk) FROM system.parts WHERE active")
