"""What the PostgreSQL protocol costs."""

import re
import resource
import socket
import struct
import time
from contextlib import ExitStack

from bench.engines.engine import Failure
from bench.report import Report
from bench.session import Session

CONNECTIONS = 1000
ROWS = 1_000_000
READY = b"Z\0\0\0\5I"

TABLE = f"""CREATE TABLE wide AS
    SELECT n AS id, n * 1000003::int8 AS big, (n / 100.0)::numeric(12,2) AS price,
           n / 7::float8 AS ratio, timestamp '2001-01-01' + n * interval '1 s' AS at,
           'customer ' || n % 5000 AS name
    FROM generate_series(1, {ROWS}) n;
    VACUUM ANALYZE wide"""


def exchange(client: socket.socket, kind: bytes, body: bytes) -> None:
    client.sendall(kind + struct.pack("!i", len(body) + 4) + body)
    answer = b""
    while not answer.endswith(READY):
        if not (more := client.recv(65536)):
            raise Failure(f"the node closed a connection: {answer!r}")
        answer += more


def log_in(port: int, clients: ExitStack) -> socket.socket:
    client = clients.enter_context(socket.create_connection(("127.0.0.1", port), 60))
    exchange(client, b"", b"\0\3\0\0user\0admin\0database\0main\0\0")
    return client


def connections(session: Session, report: Report) -> None:
    """The memory that 1,000 PostgreSQL connections add, once each has run a query."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with session.colonnade() as node, ExitStack() as clients:
        port = node.ports[0]
        before = node.peak_memory(port)
        for _ in range(CONNECTIONS):
            exchange(log_in(port, clients), b"Q", b"SELECT generate_series(1, 100)\0")
        added = (node.peak_memory(port) - before) / 2**20
        report.measure(f"{CONNECTIONS:,} open connections", "MiB").add(node.name, added)


def streaming(session: Session, report: Report) -> None:
    """A million rows to a PostgreSQL client, beside PostgreSQL."""
    select = report.measure("SELECT into libpq", "ms")
    copy = report.measure("COPY TO into psql", "ms")
    with session.colonnade() as node, session.postgres() as peer:
        servers = [node.endpoint(), peer.endpoint]
        for server in servers:
            server.psql(TABLE)
        answers = set()
        for server in servers * session.runs:
            printed = server.run("pgbench", "-n", "-t1", "-f-", script="TABLE wide").decode()
            select.add(server.name, float(re.findall(r"latency average = (\S+)", printed)[0]))
            start = time.perf_counter()
            rows = server.psql("COPY wide TO STDOUT")
            copy.add(server.name, (time.perf_counter() - start) * 1000)
            answers.add(hash(tuple(sorted(rows.splitlines()))))
    if len(answers) != 1:
        report.failures.append("the rows differ")
