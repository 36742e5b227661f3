"""Loads a data set and queries it, in turns with the peers, and compares every answer."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from bench.answers import difference
from bench.engines.engine import Failure, Rows, SqlEngine
from bench.report import Measure, Report
from bench.session import Session


@dataclass(frozen=True)
class DataSet:
    schema: str
    tables: dict[str, Path]
    queries: dict[str, str]
    has_ties: bool = False


def load(engine: SqlEngine, data: DataSet) -> float:
    engine.query(data.schema)
    return sum(engine.load(table, csv) for table, csv in data.tables.items())


def check(rows: Rows, expected: Rows, data: DataSet) -> None:
    if found := difference(rows, expected, data.has_ties):
        raise Failure(found)


def time_query(session: Session, engines: list[SqlEngine], data: DataSet,
               name: str) -> tuple[Measure, Rows]:
    """The last engine's answer is the reference. The first round only warms up."""
    measure = Measure(name, "ms")
    expected = engines[-1].query(data.queries[name]).rows
    for run in range(session.runs + 1):
        for engine in engines:
            answer = engine.query(data.queries[name])
            if engine is not engines[-1]:
                check(answer.rows, expected, data)
            if run > 0:
                measure.add(engine.name, answer.seconds * 1000)
    return measure, expected


def time_queries(session: Session, engines: list[SqlEngine], data: DataSet,
                 report: Report) -> dict[str, Rows]:
    timed, answers = [], {}
    for name in data.queries:
        try:
            measure, answers[name] = time_query(session, engines, data, name)
            timed.append(measure)
        except Failure as failure:
            report.failures.append(f"{name}: {failure}")
    report.measures += timed
    if timed:
        mean = report.measure(f"geometric mean of {len(timed)} queries", "ms")
        for engine in engines:
            mean.add(engine.name, geometric_mean(each.median(engine.name) for each in timed))
    report.notes.append(f"{len(timed)} of {len(data.queries)} answers agree on one node.")
    return answers


def on_one_node(session: Session, data: DataSet, report: Report, loads: int) -> dict[str, Rows]:
    seconds = report.measure("durable load", "s")
    with ExitStack() as running:
        for _ in range(loads):
            running.close()
            product = running.enter_context(session.colonnade())
            engines: list[SqlEngine] = [product, running.enter_context(session.duckdb())]
            for engine in engines:
                seconds.add(engine.name, load(engine, data))
        size = report.measure("on disk", "MB")
        for engine in engines:
            size.add(engine.name, engine.bytes_on_disk() / 1e6)
        segments = report.measure("of which segments", "MB")
        segments.add(product.name, product.bytes_on_disk("*.seg") / 1e6)
        answers = time_queries(session, engines, data, report)
    return answers


def on_three_nodes(session: Session, data: DataSet, report: Report,
                   answers: dict[str, Rows]) -> None:
    with session.colonnade(3) as cluster:
        report.measure("durable load, three nodes", "s").add(cluster.name, load(cluster, data))
        for name, expected in answers.items():
            for node in range(3):
                check(cluster.query(data.queries[name], node).rows, expected, data)
    report.notes.append(f"The same {len(answers)} agree on each of three nodes.")


def compare(session: Session, data: DataSet, report: Report, loads: int) -> None:
    on_three_nodes(session, data, report, on_one_node(session, data, report, loads))
