"""Queries on a table that is being loaded in small batches."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from bench.answers import difference
from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure, Rows
from bench.report import PRODUCT, Measure, Report
from bench.session import Session
from bench.workloads import flights
from bench.workloads.analytics import DataSet, load, mean_of

BATCH_ROWS = 5000
BATCH_SECONDS = 0.1
AT_REST = "the same at rest"


@dataclass(frozen=True)
class Seen:
    """An answer, which must be that of the table after one of these numbers of batches."""

    name: str
    rows: Rows
    batches: range


class Feeder:
    def __init__(self, node: Colonnade, batch: Path) -> None:
        self._node, self._batch = node, batch
        self.stop = Event()
        self.begun = self.done = 0

    def run(self, load_time: Measure) -> None:
        start = time.monotonic()
        while not self.stop.wait(start + self.done * BATCH_SECONDS - time.monotonic()):
            self.begun += 1
            load_time.add(PRODUCT, self._node.load("flights", self._batch) * 1000)
            self.done += 1


def check_seen(session: Session, data: DataSet, batch: Path, seen: list[Seen]) -> None:
    """DuckDB goes through the same states, one batch at a time."""
    with session.duckdb() as duckdb:
        load(duckdb, data)
        for batches in range(max(each.batches.stop for each in seen)):
            due = {each.name for each in seen if batches in each.batches}
            expected = {name: duckdb.query(data.queries[name]).rows for name in due}
            seen = [each for each in seen if batches not in each.batches
                    or difference(each.rows, expected[each.name], data.has_ties)]
            duckdb.load("flights", batch)
    if seen:
        raise Failure(f"{seen[0].name} is not the answer after any of {seen[0].batches} batches")


def ingest(session: Session, report: Report) -> None:
    """The flights' queries while 50,000 rows a second arrive, beside the same before and after."""
    data = flights.data_set(session)
    timed = [Measure(name, "ms") for name in data.queries]
    seen = []
    with session.colonnade() as node, ThreadPoolExecutor(1) as pool:
        batch = session.cache / f"flights-{BATCH_ROWS}.csv"
        with open(data.tables["flights"], "rb") as file:
            batch.write_bytes(b"".join(itertools.islice(file, 1 + BATCH_ROWS)))
        feeder = Feeder(node, batch)

        def ask_all(state: str) -> None:
            for measure in timed:
                least = feeder.done
                answer = node.query(data.queries[measure.name])
                seen.append(Seen(measure.name, answer.rows, range(least, feeder.begun + 1)))
                measure.add(state, answer.seconds * 1000)

        def ask_at_rest() -> None:
            node.settle(data.keys)
            for sql in data.queries.values():
                node.query(sql)
            for _ in range(session.runs):
                ask_all(AT_REST)

        load(node, data)
        ask_at_rest()
        start = time.monotonic()
        feeding = pool.submit(feeder.run, report.measure(f"load of {BATCH_ROWS:,} rows", "ms"))
        try:
            for _ in range(session.runs):
                time.sleep(session.load_seconds / session.runs)
                ask_all(PRODUCT)
        finally:
            feeder.stop.set()
        feeding.result()
        rate = feeder.done * BATCH_ROWS / (time.monotonic() - start)
        report.measure("rows loaded", "1/s").add(PRODUCT, rate)
        ask_at_rest()
    check_seen(session, data, batch, seen)
    mean = mean_of(timed, f"{len(timed)} queries, geometric mean")
    report.measures += [*timed, mean]
    report.compare(mean, AT_REST)
    report.notes.append(f"All {len(seen)} answers are DuckDB's for a whole number of batches.")
