"""Three million flights: the real ones if they lie beside the checkout, or else invented ones."""

import subprocess
from pathlib import Path

from bench.engines.cluster import download
from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session
from bench.workloads.analytics import Contest, DataSet, chosen, compare

REAL = Path("../shared/data/flights-3m.csv.xz")

SCHEMA = """CREATE TABLE flights
            (date timestamp, delay integer, distance integer, origin text, destination text)"""

QUERIES = {
    "by origin": """SELECT origin, count(*), avg(delay) FROM flights GROUP BY 1 ORDER BY 1""",
    "late routes": """SELECT origin, destination, count(*) AS n, max(delay) FROM flights
                      WHERE delay > 60 GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 20""",
    "by hour": """SELECT extract(hour FROM date), count(*),
                         sum(CASE WHEN delay > 15 THEN 1 ELSE 0 END)
                  FROM flights GROUP BY 1 ORDER BY 1""",
    "one month by day": """SELECT date::date, sum(distance), min(delay) FROM flights
                           WHERE date >= '2001-03-01' AND date < '2001-04-01'
                           GROUP BY 1 ORDER BY 1""",
    "distinct destinations": """SELECT origin, count(DISTINCT destination) AS n FROM flights
                                GROUP BY 1 HAVING count(*) > 1000 ORDER BY n DESC, 1""",
    "distance bands": """SELECT distance / 250, avg(delay), stddev_samp(delay) FROM flights
                         WHERE origin IN ('ORD', 'ATL', 'DFW') GROUP BY 1 ORDER BY 1""",
    "busiest minutes": """SELECT date, origin, count(*) AS n FROM flights
                          GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10""",
}


def csv_file(session: Session) -> Path:
    path = session.cache / ("real-flights.csv" if REAL.exists() else "invented-flights.csv")
    if not path.exists():
        unpack, invent = ["xz", "-dc", str(REAL)], ["tools/sample-flights.sh", "3000000"]
        partial = path.with_suffix(".partial")
        with open(partial, "wb") as file:
            subprocess.run(unpack if REAL.exists() else invent, stdout=file, check=True)
        partial.rename(path)
    return path


def data_set(session: Session) -> DataSet:
    return DataSet(SCHEMA, {"flights": csv_file(session)}, chosen(session, QUERIES))


def flights(session: Session, report: Report) -> None:
    """Load, size and group-by queries beside DuckDB."""
    csv = csv_file(session)
    report.notes.append(f"{csv.name}, {csv.stat().st_size / 1e6:.0f} MB.")
    compare(session, data_set(session), report, Contest(loads=session.runs))


def parquet(session: Session, report: Report) -> None:
    """A Parquet file's load beside DuckDB, which wrote it and also reads our export."""
    path, export = session.cache / "flights.parquet", session.cache / "exported.parquet"
    with session.duckdb() as duckdb:
        duckdb.query(SCHEMA)
        duckdb.load("flights", csv_file(session))
        duckdb.query(f"COPY flights TO '{path}'")
    seconds = report.measure("durable load", "s")
    for _ in range(session.runs):
        with session.colonnade() as node, session.duckdb() as duckdb:
            node.query(SCHEMA)
            duckdb.query(SCHEMA)
            seconds.add(node.name, node.load("flights", path))
            seconds.add(duckdb.name, duckdb.query(f"COPY flights FROM '{path}'").seconds)
            export.write_bytes(download(node.ports[0], "/v1/sql?format=parquet", "TABLE flights"))
            for one, other in (("flights", f"'{export}'"), (f"'{export}'", "flights")):
                if duckdb.query(f"FROM {one} EXCEPT ALL FROM {other} LIMIT 1").rows:
                    raise Failure("the exported rows are not those that were loaded")


def memory(session: Session, report: Report) -> None:
    """A load's time and peak memory as its file grows."""
    csv = csv_file(session)
    for copies in (1, 5, 10):
        with session.colonnade() as node:
            node.query(SCHEMA)
            seconds = node.load("flights", csv, copies)
            peak = node.peak_memory(node.ports[0])
        name = f"load of {copies * csv.stat().st_size / 1e6:,.0f} MB"
        report.measure(f"{name}, time", "s").add(node.name, seconds)
        report.measure(f"{name}, peak memory", "MiB").add(node.name, peak / 2**20)
