"""Whether a job of ten times the size costs no more than ten times as much."""

import resource
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain

from bench.engines.colonnade import Colonnade
from bench.engines.engine import Failure
from bench.report import Headline, Report
from bench.session import Session
from bench.workloads.protocol import exchange, log_in

FACTOR = 10
# Larger jobs fit the caches less well, and sorts take a little more for each row.
MOST_RATIO = 15

# Does a job of the given size, and names each phase as it ends.
Job = Callable[[Colonnade, int], Iterator[str]]


def expect(node: Colonnade, sql: str, answer: int) -> None:
    if (found := node.number(sql)) != answer:
        raise Failure(f"{found} in place of {answer}: {sql[:100]}")


def rows(node: Colonnade, count: int) -> Iterator[str]:
    node.query(f"""CREATE TABLE t (id int PRIMARY KEY, name text);
        INSERT INTO t SELECT n, 'name ' || n / 2 FROM generate_series(0, {count - 1}) n""")
    yield "insert with a key"
    expect(node, "SELECT count(*) FROM (SELECT name FROM t GROUP BY 1) x", count // 2)
    expect(node, "SELECT count(*) FROM t JOIN t other USING (name)", 2 * count)
    expect(node, "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY name, id) r FROM t) x", count)
    yield "group, join and sort"
    node.query("UPDATE t SET name = 'new' WHERE id % 10 = 0; DELETE FROM t WHERE id % 10 = 1")
    yield "update and delete"


def columns(node: Colonnade, count: int) -> Iterator[str]:
    def each(pattern: str) -> str:
        return ", ".join(pattern.format(i) for i in range(count))

    for table in range(10):
        node.query(f"""CREATE TABLE t{table} ({each('c{} int')});
            INSERT INTO t{table} SELECT {each('n + {}')} FROM generate_series(1, 1000) n""")
    yield "create and insert"
    for table in range(10):
        node.query(f"SELECT * FROM t{table} ORDER BY c0 LIMIT 10")
        expect(node, f"SELECT {each('max(c{})')} FROM t{table}", 1000)
    yield "select and aggregate"


def tables(node: Colonnade, count: int) -> Iterator[str]:
    for table in range(count):
        node.query(f"CREATE TABLE t{table} (a int); INSERT INTO t{table} VALUES (1)")
    yield "create and insert"
    for table in range(count):
        expect(node, f"SELECT count(*) FROM t{table}", 1)
    expect(node, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", count)
    yield "select and list"
    for table in range(count):
        node.query(f"DROP TABLE t{table}")
    yield "drop"


def partitions(node: Colonnade, count: int) -> Iterator[str]:
    node.query("CREATE TABLE t (day date, a int) PARTITION BY RANGE (day)"
               " WITH (partition_interval = '1 day')")
    for first in range(0, count, FACTOR):
        node.query(f"""INSERT INTO t SELECT date '2001-01-01' + {first} + n % {FACTOR}, n
                       FROM generate_series(1, {100 * FACTOR}) n""")
    yield "create by inserting"
    for _ in range(10):
        expect(node, "SELECT count(*) FROM t WHERE a > 0", 100 * count)
    yield "scan all"
    for day in range(count):
        expect(node, f"SELECT count(*) FROM t WHERE day = date '2001-01-01' + {day}", 100)
    yield "query each"


def connections(node: Colonnade, count: int) -> Iterator[str]:
    with ExitStack() as stack:
        clients: list[socket.socket] = [log_in(node.ports[0], stack) for _ in range(count)]
        for client in chain(*[clients] * 5):
            exchange(client, b"Q", b"SELECT generate_series(1, 100)\0")
    yield "connect and query"


USUAL: list[tuple[Job, int]] = [(rows, 300_000), (columns, 160), (tables, 300), (partitions, 100),
                                (connections, 100)]


def milliseconds_of(session: Session, job: Job, size: int) -> dict[str, float]:
    with session.colonnade() as node:
        taken = {}
        before = node.cpu_seconds(node.ports[0])
        for phase in job(node, size):
            now = node.cpu_seconds(node.ports[0])
            taken[phase], before = 1000 * (now - before), now
        return taken


def growth(session: Session, report: Report) -> None:
    """CPU time for ten times the rows, columns, tables, partitions and connections."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for job, size in USUAL:
        usual, larger = (milliseconds_of(session, job, each) for each in (size, FACTOR * size))
        for phase in usual:
            name = f"{size:,} {job.__name__}: {phase}"
            measure = report.measure(name, "ms")
            measure.add("Colonnade", usual[phase])
            measure.add("Colonnade, ten times as many", larger[phase])
            report.headlines.append(
                Headline(name, larger[phase] / usual[phase], "times", at_most=MOST_RATIO))
