"""How small the data can be kept, and how near a scan comes to the speed of memory."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

from bench.engines.engine import Failure, SqlEngine
from bench.report import Headline, Report
from bench.session import Session
from bench.workloads import flights, weblogs
from bench.workloads.analytics import check, load

SCANNED_ROWS = 100_000_000
PRIME = 2**31 - 1
FILTERED_SUM = f"SELECT sum(value) FROM numbers WHERE value < {PRIME // 2}"


def deep(session: Session, report: Report) -> None:
    """Bytes on disk with compression = 'deep', beside the CSV."""
    data_sets = {"flights": flights.data_set(session), "web log": weblogs.data_set(session)}
    for name, data in data_sets.items():
        with session.colonnade() as node, session.duckdb() as duckdb:
            seconds = load(node, replace(data, schema=f"{data.schema} WITH (compression = 'deep')"))
            node.settle(data.keys)
            report.measure(f"{name}, durable load", "s").add(node.name, seconds)
            size = report.measure(f"{name} on disk", "MB")
            size.add(node.name, node.bytes_on_disk() / 1e6)
            size.add("the CSV", sum(csv.stat().st_size for csv in data.tables.values()) / 1e6)
            report.compare(size, "the CSV", at_most=0.1)
            segments = report.measure("of which segments", "MB")
            segments.add(node.name, node.bytes_on_disk("*.seg") / 1e6)
            load(duckdb, data)
            for sql in data.queries.values():
                check(node.query(sql).rows, duckdb.query(sql).rows, data)


def bandwidth_program(session: Session) -> Path:
    source, program = Path(__file__).parent.with_name("bandwidth.cc"), session.cache / "bandwidth"
    subprocess.run([os.environ.get("CXX", "clang++-19"), "-std=c++20", "-O2", "-march=native",
                    "-pthread", str(source), "-o", str(program)], check=True)
    return program


def scan(session: Session, report: Report) -> None:
    """A filtered sum over 400 MB of integers, as a share of the memory's bandwidth."""
    rows, program = session.sized(SCANNED_ROWS), bandwidth_program(session)
    took, speed = report.measure("filtered sum", "ms"), report.measure("column read", "GB/s")
    with session.colonnade() as node, session.duckdb() as duckdb:
        engines: list[SqlEngine] = [node, duckdb]
        for engine in engines:
            # The values have no order and fill 31 bits, so that nothing is skipped or shrinks.
            engine.query(f"CREATE TABLE numbers AS SELECT (n * n % {PRIME} * 48271 % {PRIME})::int "
                         f"AS value FROM generate_series(1::bigint, {rows}) AS series(n)")
            engine.settle({})
        stored = node.number("SELECT sum(bytes) FROM system.tablets")
        sums = {engine.number(FILTERED_SUM) for engine in engines}
        for _ in range(session.runs):
            for engine in engines:
                answer = engine.query(FILTERED_SUM)
                sums.add(int(str(answer.rows[0][0])))
                took.add(engine.name, answer.seconds * 1000)
            speed.add(node.name, stored / took.samples[node.name][-1] / 1e6)
            command = [str(program), str(stored), str(session.threads)]
            speed.add("memory", float(subprocess.check_output(command)) / 1e9)
    if len(sums) != 1:
        raise Failure(f"the sums differ: {sums}")
    report.notes.append(f"{rows:,} rows, half of which pass, stored in {stored / 1e6:,.0f} MB.")
    report.compare(took, duckdb.name)
    report.headlines.append(
        Headline("share of the memory's bandwidth", speed.ratios()["memory"] * 100, "%"))
