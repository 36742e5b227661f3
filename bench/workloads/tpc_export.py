"""Writes a TPC benchmark's schema, CSV files and queries. Run by a Python with DuckDB 0.10.

Usage: tpc_export.py tpch|tpcds SCALE FOLDER
"""

import importlib
import sys
from pathlib import Path

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


def export(suite: str, scale: float, folder: Path) -> None:
    scratch = folder / "scratch.duckdb"
    database = importlib.import_module("duckdb").connect(str(scratch))
    database.execute(f"CALL {GENERATORS[suite]}(sf = {scale})")

    schema = []
    for (table,) in database.execute("SHOW TABLES").fetchall():
        described = database.execute(f"DESCRIBE {table}").fetchall()
        columns = ", ".join(f"{name} {kind.lower()}" for name, kind, *_ in described)
        schema.append(f"CREATE TABLE {table} ({columns});\n")
        database.execute(f"COPY {table} TO '{folder / table}.csv' (HEADER)")
    (folder / "schema.sql").write_text("".join(schema))

    for number, query in database.execute(f"FROM {suite}_queries()").fetchall():
        (folder / f"q{number:02}.sql").write_text(query)
    database.close()
    scratch.unlink()


if __name__ == "__main__":
    export(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
