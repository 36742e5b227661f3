"""Workloads derived from TPC-H and TPC-DS. Their data and queries are generated, never stored."""

import shutil
import subprocess
from pathlib import Path

from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import DataSet, compare

# The last releases with the generators built in.
GENERATOR_PACKAGE = "python-duckdb=0.10.2"


def generator(session: Session) -> Path:
    prefix = session.cache / "tpc-generator"
    python = prefix / "bin/python"
    if not python.exists():
        conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
        if conda is None:
            raise Failure(f"micromamba or conda is needed, to install {GENERATOR_PACKAGE}")
        subprocess.run([conda, "create", "-q", "-y", "-p", str(prefix), "-c", "conda-forge",
                        GENERATOR_PACKAGE], check=True)
    return python


def data_set(session: Session, suite: str) -> DataSet:
    folder = session.cache / f"{suite}-{session.scale:g}"
    if not folder.exists():
        partial = session.cache / f"{folder.name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        script = Path(__file__).with_name("tpc_export.py")
        subprocess.run([generator(session), script, suite, str(session.scale), partial], check=True)
        partial.rename(folder)
    # DuckDB reserves a word that one query uses as an alias.
    queries = {sql.stem: sql.read_text().replace(") AT,", ') "at",')
               for sql in sorted(folder.glob("q*.sql"))}
    return DataSet(schema=(folder / "schema.sql").read_text(),
                   tables={csv.stem: csv for csv in sorted(folder.glob("*.csv"))},
                   queries=queries,
                   has_ties=True)


def tpch(session: Session, report: Report) -> None:
    """The 22 queries of TPC-H beside DuckDB."""
    compare(session, data_set(session, "tpch"), report, loads=1)


def tpcds(session: Session, report: Report) -> None:
    """The 99 queries of TPC-DS beside DuckDB."""
    compare(session, data_set(session, "tpcds"), report, loads=1)
