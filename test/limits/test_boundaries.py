"""Each limit takes its own value and refuses the next, which writes nothing.

The limits that one short statement reaches are in test/manual/test_limits.py.
"""

import contextlib
import functools
import resource
import subprocess
import types
import unittest
from unittest import mock

import wire
from nodes import ADMIN, Node, Reply, authorization, outcome_of, wait_for
from small_node import SmallNode, each, nested
from tiny_parquet import parquet

KIB, MIB = 1 << 10, 1 << 20
WRITE = "INSERT INTO written VALUES ('x');"


def expression_of(parts):
    """A NULLIF has its argument twice, and four parts more."""
    left, items = parts - 1, []
    for depth in reversed(range(18)):
        count, left = divmod(left, 5 * 2**depth - 4)
        items += count * [nested(depth, "nullif(", "a", ", 7)")]
    return f"ARRAY[{', '.join(items)}]"


def groupings(count):
    calls = (f"grouping(c{i % 22}, c{i // 22 % 22}, c{i // 22**2})" for i in range(count))
    return f"SELECT ARRAY[{', '.join(calls)}] FROM wide GROUP BY {each(22, 'c#')}"


def comments(prefix, count):
    """Each adds a little over 64 KiB to the commit record."""
    return each(count, f"CREATE SCHEMA {prefix}#; COMMENT ON SCHEMA {prefix}# IS "
                       f"'{'x' * 64 * KIB}'", ";")


def form(files, head_bytes=0):
    """Only the first file has a row."""
    head = b'\r\nContent-Disposition: form-data; filename="f"'.ljust(head_bytes)
    empty = b"--b" + head + b"\r\n\r\n\r\n"
    return empty[:-2] + b"x\n\r\n" + (files - 1) * empty + b"--b--"


class Boundaries(SmallNode):
    """A case is what is limited, the most, the error beyond it, and what goes so far."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.node.rows("CREATE TABLE written (a text)")

    def written(self):
        return self.node.rows("SELECT count(*) FROM written")[0][0]

    def check(self, outcome, cases):
        """`outcome` must add to the table `written` where it succeeds."""
        for what, most, code, make in cases:
            with self.subTest(what):
                before = self.written()
                self.assertEqual(outcome(make(most + 1)), code)
                self.assertEqual(self.written(), before)
                self.assertEqual(outcome(make(most)), "ok")
                self.assertGreater(self.written(), before)

    def statement(self, text, options=""):
        return self.node.sql(WRITE + text, options=options).outcome

    def load(self, options, body, headers=None):
        with contextlib.closing(self.node.http()) as connection:
            connection.request("POST", f"/v1/load/written?{options}", body,
                               authorization(ADMIN) | (headers or {}))
            return Reply(connection.getresponse()).outcome


class Statements(Boundaries):
    def test_nesting(self):
        # The query takes 8 levels, and the constant 1.
        self.check(self.statement, [
            ("calls", 1000, "54001", lambda n: f"SELECT {nested(n - 9, 'abs(', '1', ')')}"),
            ("operators", 1000, "54001", lambda n: "SELECT 1" + " + 1" * (n - 9)),
            ("joins, of two queries' depth", (1000 - 16) // 3, "54001",
             lambda n: "SELECT FROM (SELECT) x" + each(n, " CROSS JOIN (SELECT) x#", "")),
            ("subqueries, each an operand", (1000 - 9) // 9, "54001",
             lambda n: f"SELECT {nested(n, '(SELECT ', '1', ')')}"),
            ("steps of a plan", 1000, "54001", lambda n: f"SELECT FROM {each(n, '(SELECT) x#')}"),
            ("WITH queries", 1000, "54001", lambda n: f"WITH {each(n, 'w# AS (SELECT)')} SELECT"),
        ])

    def test_counts(self):
        self.check(self.statement, [
            ("aggregates", 10_000, "54001", lambda n: f"SELECT ARRAY[{each(n, 'max(#)')}]"),
            ("set-returning calls", 10_000, "54001",
             lambda n: f"SELECT ARRAY[{each(n, 'generate_series(#, #)')}]"),
            ("GROUPING calls", 10_000, "54001", groupings),
            ("GROUP BY", 1664, "54011", lambda n: f"SELECT FROM t GROUP BY {each(n, 'a + #')}"),
            ("ORDER BY", 1664, "54011", lambda n: f"SELECT FROM t ORDER BY {each(n, 'a + #')}"),
            ("ROW", 1664, "54011", lambda n: f"SELECT ROW({each(n, '#')})"),
            ("parts of an expression", 2_000_000, "54001",
             lambda n: f"SELECT {expression_of(n)} FROM t WHERE false"),
            ("parts of all expressions", 10_000_000, "54001", lambda n: (
                f"SELECT {each(9, expression_of(1_000_000))}, {expression_of(n - 9_000_001)}"
                " FROM t WHERE false")),
            ("places of a numeric", 16_383, "22003", lambda n: f"SELECT '1e-{n}'::numeric"),
            ("tokens of a user", 1000, "54000", lambda n: each(n, "CREATE TOKEN k#", ";")),
            ("partition_interval", 366_000, "22023", lambda n: (
                "CREATE TABLE ages (d date) PARTITION BY RANGE (d)"
                f" WITH (partition_interval = '{n} days')")),
        ])

    def test_options(self):
        self.check(lambda options: self.statement("", options), [
            (name, 365 * 86_400_000, "22023", f"?{name}={{}}".format)
            for name in ("timeout_ms", "max_staleness_ms")])

    def test_statements_that_run_alone(self):
        self.addCleanup(self.node.rows, "ALTER SYSTEM RESET alert_webhook")
        url = f"http://{self.node.address}/"
        for most, code, make in [
            (128, "42602", lambda n: f"BACKUP DATABASE main TO '{'x' * n}'"),
            (2048, "22023", lambda n: f"ALTER SYSTEM SET alert_webhook = '{url.ljust(n, 'x')}'"),
        ]:
            self.expect_outcomes(code, [make(most + 1)])
            self.expect_outcomes("ok", [make(most)])

    def test_a_name_is_cut_short(self):
        for length in (63, 64):
            [column] = self.node.sql(f"SELECT 1 AS {'x' * length}").json["columns"]
            self.assertEqual(column["name"], "x" * 63)

    def test_the_longest_sleep_begins(self):
        self.expect_outcomes("57014", ["SELECT pg_sleep(1000000)"], "?timeout_ms=200")

    def test_partitions(self):
        def fill(first, count):
            return (f"INSERT INTO days SELECT date '2000-01-01' + {first} + n"
                    f" FROM generate_series(1, {count}) n")

        self.node.rows("CREATE TABLE days (d date) PARTITION BY RANGE (d)"
                       " WITH (partition_interval = '1 day')")
        self.addCleanup(self.node.rows, "DROP TABLE days")
        self.expect_outcomes("54000", [fill(0, 1001)])
        self.expect_outcomes("ok", [fill(first, 1000) for first in range(0, 10_000, 1000)])
        self.expect_outcomes("54000", [
            fill(10_000, 1),
            "ALTER TABLE days ADD PARTITION early FOR VALUES FROM (MINVALUE) TO ('1999-01-01')"])
        self.assertEqual(self.node.rows("SELECT count(*) FROM days"), [[10_000]])

    def test_spill_limit(self):
        self.addCleanup(self.node.rows, "ALTER SYSTEM RESET spill_limit")
        self.addCleanup(self.node.rows, "ALTER SYSTEM RESET force_spill")
        self.node.rows("ALTER SYSTEM SET force_spill = '64kB'")
        sort = "SELECT md5(n::text) FROM generate_series(1, 50000) n ORDER BY 1 OFFSET 49999"
        for limit, outcome in [("256kB", "53100"), ("64MiB", "ok")]:
            self.node.rows(f"ALTER SYSTEM SET spill_limit = '{limit}'")
            self.expect_outcomes(outcome, [sort])

    def test_open_transactions(self):
        def begin():
            return self.node.sql("SELECT", options="?transaction=new")

        def end(transaction):
            self.expect_outcomes("ok", ["ROLLBACK"], f"?transaction={transaction}")

        transactions = [begin().json["transaction"] for _ in range(1000)]
        self.assertEqual(begin().outcome, "53300")
        end(transactions.pop())
        for transaction in [begin().json["transaction"], *transactions]:
            end(transaction)


class Loads(Boundaries):
    def test_text(self):
        csv = "format=csv&header=false"
        self.check(lambda request: self.load(*request), [
            ("a CSV record", 16 * MIB, "54000", lambda n: (csv, b"x\n" + b"x" * n + b"\n")),
            ("a JSON record", 16 * MIB, "54000",
             lambda n: ("format=json", b'{"a": "x"}\n{"a": "x"'.ljust(n + 10) + b"}\n")),
            ("a header, with its line end", MIB, "54000",
             lambda n: ("format=csv&header=true", b"h" * (n - 1) + b"\nx\n")),
            ("lines to skip", MIB, "54000", lambda n: (f"{csv}&skip=1", b"h" * (n - 1) + b"\nx\n")),
        ])

    def test_forms(self):
        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        self.check(lambda body: self.load("format=csv&header=false", body, headers), [
            ("files", 100_000, "54000", form),
            ("headers of a file", 16 * KIB - 1, "22P04", lambda n: form(1, head_bytes=n)),
        ])

    def test_the_largest_parquet_page_is_left_to_the_memory_limit(self):
        for size, code in [(512 * MIB, "53200"), (512 * MIB + 1, "54000")]:
            self.assertEqual(self.load("", parquet(claimed_page_bytes=size)), code)


class Large(Boundaries):
    """On the smaller node, memory would end these first."""

    limit_mib = 2048

    def test_statements(self):
        self.check(self.statement, [
            ("a stored row", 32 * MIB, "54000",
             lambda n: f"INSERT INTO written VALUES (repeat('x', {n}))"),
            ("a value", 256 * MIB, "54000",
             lambda n: f"SELECT octet_length(repeat('x', {n} * a)) FROM t WHERE a = 1"),
            ("queries and tables", 250_000, "54001",  # The union is one of them.
             lambda n: each(n - 1, "SELECT", " UNION ALL ")),
        ])

    def test_parquet(self):
        self.check(lambda file: self.load("", file), [
            ("nesting", 64, "54000", lambda n: parquet(depth=n)),
            ("a footer", 64 * MIB, "54000", lambda n: parquet(footer_bytes=n)),
            ("values of a page", 2**25, "54000", lambda n: parquet(rows=n)),
        ])

    def test_commit_records(self):
        self.check(self.statement, [("64 KiB each", 255, "54000", lambda n: comments("s", n))])
        self.node.rows(comments("more", 1))
        self.node.rows("BACKUP DATABASE main TO 'whole'")
        self.expect_outcomes("54000", ["RESTORE DATABASE copy FROM 'whole'"])
        self.assertEqual(self.node.rows("SELECT FROM pg_database WHERE datname = 'copy'"), [])

    def test_a_kept_result(self):
        def outcome(mib):
            with contextlib.closing(self.node.connect()) as connection:
                return outcome_of(connection, f"""{WRITE} DECLARE c CURSOR WITH HOLD FOR
                    SELECT repeat('x', {MIB}) || n FROM generate_series(1, {mib}) n""")

        self.check(outcome, [("rows of a little over 1 MiB", 255, "54000", int)])


class Protocols(unittest.TestCase):
    """A size that is announced is refused before the rest is sent."""

    DESCRIPTORS = 256

    def setUp(self):
        few = functools.partial(
            resource.setrlimit, resource.RLIMIT_NOFILE, (self.DESCRIPTORS, self.DESCRIPTORS))
        with mock.patch("subprocess.Popen", functools.partial(subprocess.Popen, preexec_fn=few)):
            self.node = Node(self.addCleanup, variables={}).start().wait()
        self.place = types.SimpleNamespace(
            host="127.0.0.1", port=self.node.port, user="admin", database="main")

    def connect(self, **options):
        return self.enterContext(wire.Client(self.place, **options))

    def status(self, request):
        """The connection stays open."""
        client = self.connect(log_in=False)
        with contextlib.suppress(ConnectionError):
            client.send(request)
            if line := client.input.readline():
                return int(line.split()[1])
        return "closed"

    def test_http_sizes(self):
        def head(size):
            return b"GET /health HTTP/1.1\r\nPadding: ".ljust(size - 4, b"x") + b"\r\n\r\n"

        post = b"POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        self.assertEqual(self.status(head(64 * KIB + 1)), 431)
        self.assertEqual(self.status(head(64 * KIB)), 200)
        self.assertEqual(self.status(post % (64 * MIB + 1)), 413)
        self.assertEqual(self.status(post % (64 * MIB) + b"SELECT 1".ljust(64 * MIB)), 200)

    def test_postgres_sizes(self):
        for most, make in [
            (64 * MIB, lambda n: wire.query("SELECT 1".ljust(n - 1))),
            (10_000, lambda n: wire.close("S", "x" * (n - 2)) + wire.SYNC),
        ]:
            with self.subTest(most):
                self.assertEqual(self.connect().exchange(make(most + 1)[:5]),
                                 [("E", ("FATAL", "08P01"))])
                self.assertNotIn("E", dict(self.connect().exchange(make(most))))

    def test_connections(self):
        # Each wait is for the node to let go of a connection that has just ended.
        health = b"GET /health HTTP/1.1\r\n\r\n"
        for _ in range(self.DESCRIPTORS // 2):
            wait_for(lambda: self.status(health) == 200, "an HTTP connection")
        with wire.Client(self.place, log_in=False) as refused:
            refused.send(health)
            self.assertIn(b" 503 ", refused.input.readline())

        def session():
            with contextlib.suppress(ConnectionError):
                client = self.connect()
                return client.greeting and client

        sessions = [wait_for(session, "a session") for _ in range(self.DESCRIPTORS // 4)]
        self.assertEqual(self.status(health), "closed")
        self.assertEqual(sessions[0].rows("SELECT 1"), [[b"1"]])
