"""Lookups by key, and scans of a table that has been updated."""

import http.client
import json
import random
import time
from collections.abc import Callable
from contextlib import closing
from statistics import median, quantiles

from bench.engines.cluster import read_body, retry
from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session

ROWS = 10_000_000
LOOKUPS = 3000
SCATTER = 2_654_435_761  # Multiplying by it, modulo 2^32, gives each row another key.

# For each table: its key's type, its layout, the key of row n in SQL, and the same as a literal.
KEYS: dict[str, tuple[str, str, str, Callable[[int], str]]] = {
    "rising": ("bigint", "", "n", str),
    "scattered": ("bigint", "ORDER BY (day)", f"n * {SCATTER} % 4294967296",
                  lambda n: str(n * SCATTER % 2**32)),
    "text": ("text", "", f"'customer-' || n * {SCATTER} % 4294967296",
             lambda n: f"'customer-{n * SCATTER % 2**32}'"),
}

SCANS = {
    "count": "SELECT count(*) FROM sales",
    "sum": "SELECT sum(amount) FROM sales",
    "filter": "SELECT count(*), max(amount) FROM sales WHERE day < 100",
    "group": "SELECT shop, count(*), sum(amount), avg(day) FROM sales GROUP BY shop",
}


def time_lookups(port: int, statements: dict[int, str]) -> list[float]:
    """In milliseconds, on one connection. Each statement must give its number."""
    milliseconds = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for n, sql in statements.items():
            start = time.perf_counter()
            connection.request("POST", "/v1/sql", sql.encode())
            body, end = read_body(connection)
            milliseconds.append((end - start) * 1000)
            if [row[0] for row in json.loads(body)["rows"]] != [n]:
                raise Failure(f"{sql} gave {body.decode()}")
    return milliseconds


def lookups(session: Session, report: Report) -> None:
    """One row by its key among 10 million, in several orders of loading."""
    numbers = random.Random(1)
    for name, (key_type, layout, key_sql, literal) in KEYS.items():
        with session.colonnade() as node:
            node.query(f"CREATE TABLE keyed (id {key_type} PRIMARY KEY, n bigint, day int, "
                       f"note text) {layout}")
            load = node.query(
                f"INSERT INTO keyed SELECT {key_sql}, n, n % 3650, 'note ' || n % 999 "
                f"FROM generate_series(1::bigint, {ROWS}) AS n")
            report.measure(f"{name} keys, checked load", "s").add(node.name, load.seconds)
            usual = report.measure(f"{name} keys, lookup", "ms")
            slow = report.measure(f"{name} keys, lookup p99", "ms")
            for _ in range(session.runs):
                times = time_lookups(node.ports[0], {
                    n: f"SELECT n, day, note FROM keyed WHERE id = {literal(n)}"
                    for n in numbers.sample(range(1, ROWS + 1), LOOKUPS)})
                usual.add(node.name, median(times))
                slow.add(node.name, quantiles(times, n=100)[98])
            if usual.median(node.name) >= 1:
                report.failures.append(f"a lookup of {name} keys takes 1 ms or more")


def time_scans(node: Colonnade) -> dict[str, float]:
    return {name: median(node.query(sql).seconds for _ in range(5)) * 1000
            for name, sql in SCANS.items()}


def wait_for_merges(node: Colonnade) -> None:
    def check() -> None:
        files = "SELECT sum(bytes) FROM system.replicas"
        before = node.query(files).rows
        time.sleep(3)
        if node.query(files).rows != before:
            raise Failure("merges are still running")

    retry(check)


def updated(session: Session, report: Report) -> None:
    """Scans of 10 million rows after a tenth were updated, at once and after the merges."""
    at_once = {name: report.measure(f"{name}, at once", "ms") for name in SCANS}
    later = {name: report.measure(f"{name}, after the merges", "ms") for name in SCANS}
    with session.colonnade() as node:
        for _ in range(session.runs):
            node.query("CREATE TABLE sales (id bigint PRIMARY KEY, day int, shop text, amount int)")
            node.query("INSERT INTO sales SELECT n, n % 365, 'shop ' || n % 50, n % 9973 "
                       f"FROM generate_series(1::bigint, {ROWS}) AS n")
            wait_for_merges(node)
            total = node.number(SCANS["sum"])
            for name, milliseconds in time_scans(node).items():
                at_once[name].add("clean", milliseconds)
                later[name].add("clean", milliseconds)

            node.query("UPDATE sales SET amount = amount + 1 WHERE id % 10 = 3")
            for measures in (at_once, later):
                for name, milliseconds in time_scans(node).items():
                    measures[name].add(node.name, milliseconds)
                if node.number(SCANS["sum"]) != total + ROWS // 10:
                    raise Failure("the sum is wrong after the update")
                wait_for_merges(node)
            node.query("DROP TABLE sales FORCE")
        for moment, measures in (("at once", at_once), ("after the merges", later)):
            ratio = (sum(each.median(node.name) for each in measures.values())
                     / sum(each.median("clean") for each in measures.values()))
            report.notes.append(f"All four together, {moment}: {ratio:.2f} times the clean ones.")
            if ratio > 1.3:
                report.failures.append(f"the scans {moment} take over 1.3 times the clean ones")
