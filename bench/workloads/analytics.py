"""Loads a data set and queries it, in turns with the peers, and compares every answer."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from bench.answers import difference
from bench.engines.cluster import evict
from bench.engines.colonnade import Colonnade
from bench.engines.duckdb import DuckDb
from bench.engines.engine import TIMEOUT_SECONDS, Failure, Keys, Rows, SqlEngine, Timeout
from bench.engines.own_cluster import OwnCluster
from bench.report import PRODUCT, Headline, Measure, Report
from bench.session import Session

REFERENCE = DuckDb.name
THREE_NODES = f"{PRODUCT} on three"

Engines = dict[str, SqlEngine]
Starter = Callable[[Path | None], AbstractContextManager[SqlEngine]]


@dataclass(frozen=True)
class DataSet:
    schema: str
    tables: dict[str, Path]
    queries: dict[str, str]
    has_ties: bool = False
    keys: Keys = field(default_factory=dict)


@dataclass(frozen=True)
class Contest:
    """Who takes part besides DuckDB, and the greatest ratios that meet the targets."""

    loads: int = 1
    peers: dict[str, Starter] = field(default_factory=dict)
    mean: dict[str, float] = field(default_factory=lambda: {REFERENCE: 1})
    worst_query: float | None = None
    three_nodes: float | None = None


def chosen(session: Session, queries: dict[str, str]) -> dict[str, str]:
    if session.queries is None:
        return queries
    kept = {name: sql for name, sql in queries.items() if name in session.queries}
    if not kept:
        raise Failure(f"--queries names none of {', '.join(queries)}")
    return kept


def load(engine: SqlEngine, data: DataSet) -> float:
    engine.create(data.schema, data.keys)
    seconds = 0.0
    for table, csv in data.tables.items():
        # Or else whoever goes first pays for bringing the file into the page cache.
        with csv.open("rb") as file:
            while file.read(1 << 24):
                pass
        seconds += engine.load(table, csv)
    return seconds


def check(rows: Rows, expected: Rows, data: DataSet, is_truncated: bool = False) -> None:
    if found := difference(rows, expected, data.has_ties, is_truncated):
        raise Failure(found)


def starters(session: Session, contest: Contest) -> dict[str, Starter]:
    url = session.cluster
    found: dict[str, Starter] = {
        PRODUCT: lambda kept: closing(OwnCluster(url)) if url else session.colonnade(kept=kept)}
    if session.three_nodes:
        found[THREE_NODES] = lambda kept: session.colonnade(3, kept=kept)
    return {**found, REFERENCE: session.duckdb, **contest.peers}


def start_loaded(session: Session, data: DataSet, contest: Contest, report: Report,
                 running: ExitStack) -> Engines:
    seconds = Measure("durable load", "s")
    engines: Engines = {}
    reused = []
    for _ in range(1 if session.reuse else contest.loads):
        running.close()
        for name, start in starters(session, contest).items():
            kept = session.kept_folder(report.subject, name)
            engine = engines[name] = running.enter_context(start(kept))
            if kept and (kept / "loaded").exists():
                reused.append(name)
                continue
            seconds.add(name, load(engine, data))
            engine.settle(data.keys)
            if kept:
                (kept / "loaded").touch()
    if reused:
        report.notes.append(f"Loaded by an earlier run: {', '.join(reused)}.")
    else:
        report.measures.append(seconds)
        report.compare(seconds, REFERENCE, at_most=0.5)
        if THREE_NODES in engines:
            ratio = seconds.median(THREE_NODES) / seconds.median(REFERENCE)
            report.headlines.append(
                Headline("durable load of three copies", ratio, peer=REFERENCE, at_most=1))
    return engines


def measure_sizes(engines: Engines, report: Report) -> None:
    size = report.measure("on disk", "MB")
    for name, engine in engines.items():
        size.add(name, engine.bytes_on_disk() / 1e6)
    report.compare(size, REFERENCE, at_most=0.8)
    if isinstance(product := engines[PRODUCT], Colonnade):
        report.measure("of which segments", "MB").add(PRODUCT, product.bytes_on_disk("*.seg") / 1e6)


def time_query(session: Session, engines: Engines, data: DataSet, name: str,
               report: Report) -> tuple[Measure, Rows]:
    """The first round only warms up. A further peer that fails drops out of this query."""
    measure, sql = Measure(name, "ms"), data.queries[name]
    expected = engines[REFERENCE].query(sql).rows
    if isinstance(cluster := engines.get(THREE_NODES), Colonnade):
        for node in (1, 2):
            check(cluster.query(sql, node).rows, expected, data)
    left = dict(engines)
    for run in range(session.runs + 1):
        for who, engine in list(left.items()):
            if run == 0 and who == REFERENCE:
                continue
            try:
                answer = engine.query(sql)
                if who != REFERENCE:
                    check(answer.rows, expected, data, engine.truncates_decimals)
                if run > 0:
                    measure.add(who, answer.seconds * 1000)
            except Timeout:
                del left[who]
                measure.add(who, TIMEOUT_SECONDS * 1000)
                report.notes.append(f"{who} was stopped in {name}, which counts as "
                                    f"{TIMEOUT_SECONDS} s and has no answer to check.")
            except Failure as failure:
                if who == REFERENCE or who.startswith(PRODUCT):
                    raise Failure(f"{who}: {failure}") from failure
                del left[who]
                measure.samples.pop(who, None)
                report.notes.append(f"{who} is left out of {name}: {str(failure)[:200]}")
    return measure, expected


def mean_of(timed: list[Measure], name: str) -> Measure:
    """For those engines that have a time for every one of the queries."""
    mean = Measure(name, "ms")
    for engine in timed[0].samples:
        if all(engine in each.samples for each in timed):
            mean.add(engine, geometric_mean(each.median(engine) for each in timed))
    return mean


def judge(timed: list[Measure], contest: Contest, report: Report) -> None:
    overall = mean_of(timed, f"{len(timed)} queries, geometric mean")
    report.measures += [*timed, overall]
    for peer in (REFERENCE, *contest.peers):
        if shared := [each for each in timed if peer in each.samples]:
            mean = mean_of(shared, f"{len(shared)} queries, geometric mean")
            if len(shared) < len(timed):
                report.measures.append(mean)
            report.compare(mean, peer, at_most=contest.mean.get(peer))
    worst = max(timed, key=lambda each: each.ratios()[REFERENCE])
    report.headlines.append(Headline(f"worst query ({worst.name})", worst.ratios()[REFERENCE],
                                     peer=REFERENCE, at_most=contest.worst_query))
    if THREE_NODES in overall.samples:
        ratio = overall.median(THREE_NODES) / overall.median(PRODUCT)
        report.headlines.append(Headline("queries on three nodes", ratio, peer="one node",
                                         at_most=contest.three_nodes))


def time_cold(session: Session, engines: Engines, data: DataSet, answers: dict[str, Rows],
              report: Report) -> None:
    """Each run is the first query of a new process, whose files are not in the page cache."""
    product, peer = engines[PRODUCT], engines[REFERENCE]
    assert isinstance(product, Colonnade) and isinstance(peer, DuckDb)
    sides: list[Colonnade | DuckDb] = [product, peer]
    timed = [Measure(f"{name}, cold", "ms") for name in answers]
    for measure, (name, expected) in zip(timed, answers.items()):
        for engine in sides * session.runs:
            engine.close()
            evict(engine.folder)
            engine.start()
            answer = engine.query(data.queries[name])
            if engine is product:
                check(answer.rows, expected, data)
            measure.add(engine.name, answer.seconds * 1000)
    mean = mean_of(timed, f"{len(timed)} cold queries, geometric mean")
    report.measures += [*timed, mean]
    report.compare(mean, REFERENCE)


def compare(session: Session, data: DataSet, report: Report, contest: Contest) -> None:
    with ExitStack() as running:
        engines = start_loaded(session, data, contest, report, running)
        measure_sizes(engines, report)
        timed, answers = [], {}
        for name in data.queries:
            try:
                measure, answers[name] = time_query(session, engines, data, name, report)
                timed.append(measure)
            except Failure as failure:
                report.failures.append(f"{name}: {failure}")
        where = ", on one node and on each of three" if session.three_nodes else ""
        report.notes.append(f"{len(timed)} of {len(data.queries)} answers agree{where}.")
        if timed:
            judge(timed, contest, report)
        if timed and session.cold:
            time_cold(session, engines, data, answers, report)
