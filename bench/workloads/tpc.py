"""Workloads derived from TPC-H and TPC-DS. Their data and queries are generated, never stored."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import REFERENCE, Contest, DataSet, Starter, chosen, compare

# The last releases with the generators built in.
GENERATOR_PACKAGE = "python-duckdb=0.10.2"

# Only ClickHouse and PostgreSQL are given these. The first sorts by the primary key.
TPCH_KEYS = {
    "customer": ["c_custkey"],
    "lineitem": ["l_orderkey, l_linenumber", "l_partkey, l_suppkey"],
    "nation": ["n_nationkey"],
    "orders": ["o_orderkey", "o_custkey"],
    "part": ["p_partkey"],
    "partsupp": ["ps_partkey, ps_suppkey", "ps_suppkey"],
    "region": ["r_regionkey"],
    "supplier": ["s_suppkey"],
}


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
                   queries=chosen(session, queries),
                   has_ties=True)


def tpch_subject(session: Session) -> str:
    return f"TPC-H {session.scale:g}"


def tpch(session: Session, report: Report) -> None:
    """The 22 queries of TPC-H beside DuckDB, and with --peers ClickHouse and PostgreSQL."""
    report.subject = tpch_subject(session)
    peers: dict[str, Starter] = {}
    if session.wants("ClickHouse", is_usual=False):
        peers["ClickHouse"] = session.clickhouse
    if session.wants("PostgreSQL", is_usual=False):
        if session.scale <= 1:
            peers["PostgreSQL"] = session.postgres_sql
            report.notes.append("PostgreSQL's load leaves out its keys, indexes and ANALYZE.")
        else:
            report.notes.append("PostgreSQL takes part only up to scale factor 1.")
    compare(session, replace(data_set(session, "tpch"), keys=TPCH_KEYS), report, Contest(
        peers=peers, mean={REFERENCE: 0.8, "ClickHouse": 0.33}, worst_query=2, three_nodes=1.3))


def tpcds(session: Session, report: Report) -> None:
    """The 99 queries of TPC-DS beside DuckDB."""
    report.subject = f"TPC-DS {session.scale:g}"
    compare(session, data_set(session, "tpcds"), report, Contest())
