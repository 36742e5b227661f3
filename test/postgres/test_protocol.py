"""Sends the same messages to Colonnade and to PostgreSQL, and expects the same answers."""

import struct
import unittest

import servers
from wire import (COPY_DONE, FLUSH, SYNC, Client, bind, close, copy_data, describe, execute,
                  extended, fields, message, parse, text)

VALUES = {
    "bool": ["t", "f"], "int2": ["-32768"], "int4": ["2147483647"], "int8": ["-9000000000"],
    "float4": ["1.5", "NaN"], "float8": ["-1e300", "Infinity"], "oid": ["4294967295"],
    "numeric": ["0", "0.00", "1.50", "-12345678.9", "0.000001", "100000000", "NaN", "-Infinity",
                "99999999999999999999999999999999999999"],
    "text": ["", "grüß \t\\ '\""], "varchar": ["v"], "name": ["n"], '"char"': ["c"],
    "bytea": ["\\x00ff"], "date": ["1999-12-31", "infinity", "0044-03-15 BC"], "time": ["24:00"],
    "timestamp": ["2001-02-03 04:05:06.789", "-infinity"], "timestamptz": ["2001-02-03 04:05+02"],
    "interval": ["1 year -2 days 03:04:05.6"], "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "json": ['{"b": 1,  "a": []}'], "jsonb": ['{"b": 1,  "a": []}'],
    "int4[]": ["{}", "{1,NULL,3}"], "text[]": ['{"a b",""}'], "numeric[]": ["{1.50}"],
}
SERIES = "SELECT * FROM generate_series(1, 5) n"
TABLE = "CREATE TABLE t (id int PRIMARY KEY, note text DEFAULT 'none')"
CONTENT = "SELECT * FROM t ORDER BY id"
BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)


class Protocol(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.ours = self.enterContext(Client(servers.ours().new_database()))
        self.theirs = self.enterContext(Client(servers.theirs()))
        self.theirs.rows("SET client_min_messages = warning; DROP SCHEMA public CASCADE;"
                         "CREATE SCHEMA public; RESET client_min_messages")

    def agree(self, *exchanges):
        for sent in exchanges:
            answers = self.theirs.exchange(sent)
            self.assertEqual(self.ours.exchange(sent), answers, sent)
        return answers

    def copy_in(self, sql, data, piece=1 << 20):
        data = data.encode() if isinstance(data, str) else data
        pieces = (copy_data(data[at:at + piece]) for at in range(0, len(data), piece))
        self.agree(sql, b"".join(pieces) + COPY_DONE, CONTENT, "DELETE FROM t")

    def test_simple_queries(self):
        self.agree("", " ; ", "SELECT 1 AS a, NULL::text; SELECT 'x' WHERE false", "SELEC", TABLE,
                   "INSERT INTO t VALUES (1), (2)",
                   "UPDATE t SET note = 'x' WHERE id = 1 RETURNING *",
                   "DELETE FROM t WHERE id = 2", "CREATE TABLE u AS SELECT * FROM t", CONTENT,
                   "SHOW DateStyle", "SELECT", "DROP TABLE IF EXISTS absent")

    def test_statements_of_one_query_are_one_transaction(self):
        self.agree(TABLE, "INSERT INTO t VALUES (1); SELECT * FROM absent; SELECT 1", CONTENT,
                   "INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3); SELECT nothing",
                   CONTENT)

    def test_transaction_status(self):
        self.agree(TABLE, "COMMIT", "BEGIN", "BEGIN", "INSERT INTO t VALUES (1)", "SAVEPOINT s",
                   "SELEC", "SELECT 1", extended("SELECT 1") + SYNC, "ROLLBACK TO s", CONTENT,
                   "INSERT INTO t VALUES (1)", "COMMIT", CONTENT)

    def test_settings_are_reported(self):
        self.agree("SET application_name = 'a'", "BEGIN; SET TIME ZONE 'Asia/Tokyo'",
                   "SELECT timestamptz '2001-02-03 00:00Z'", "ROLLBACK")

    def test_parameter_types_are_inferred(self):
        self.agree(TABLE)
        for sql in ["SELECT $1", "SELECT $1 + 1, $2::date", "INSERT INTO t VALUES ($1, $2)",
                    "SELECT note FROM t WHERE id = ANY($1) LIMIT $2", "SELECT $2::int",
                    "UPDATE t SET note = $1 WHERE id = $2 RETURNING id", "", "BEGIN",
                    "SELECT 1; SELECT 2"]:
            self.agree(parse(sql) + describe("S") + SYNC)
        self.agree(parse("SELECT $1, $2", types=[20, 0]) + describe("S") + SYNC)

    def test_every_type_in_text_and_binary(self):
        for name, values in VALUES.items():
            sql = f"SELECT $1::{name} AS v"
            for value in [*values, None]:
                binary, = dict(self.agree(extended(sql, [value], results=[1]) + SYNC))["D"]
                self.agree(extended(sql, [binary], formats=[1]) + SYNC)
        self.agree(extended("SELECT 1.5::numeric(8,3), 'a'::char(3), ROW(1, 'a'::text), 4",
                            results=[1, 1, 1, 0]) + SYNC)

    def test_bad_parameters(self):
        for name, value, binary in [("int4", "x", 0), ("int4", bytes(5), 1), ("text", b"\xff", 0),
                                    ("text", b"a\0", 1), ("time", b"\x7f" * 8, 1),
                                    ("json", "{", 1), ("int2", "40000", 0)]:
            self.agree(extended(f"SELECT $1::{name}", [value], formats=[binary]) + SYNC)
        self.agree(extended("SELECT $1::int") + SYNC, extended("SELECT 1", results=[0, 0]) + SYNC)

    def test_a_parameter_is_a_value(self):
        self.agree(TABLE, extended("INSERT INTO t VALUES (1, $1)", ["'); DROP TABLE t; --"]) + SYNC,
                   CONTENT)

    def test_a_pipeline_is_one_transaction(self):
        def insert(*ids):
            return b"".join(bind([str(id)], "put") + execute() for id in ids) + SYNC
        self.agree(TABLE, parse("INSERT INTO t VALUES ($1)", "put") + insert(1, 2),
                   insert(3, "x", 4), insert(5, 5, 6), CONTENT)

    def test_flush_answers_without_committing(self):
        self.agree(TABLE)
        self.ours.send(extended("INSERT INTO t VALUES (1)") + FLUSH)
        self.assertEqual(self.ours.read_until("C")[-1], ("C", text("INSERT 0 1")))
        with Client(self.ours.place) as other:
            self.assertEqual(other.rows(CONTENT), [])
            self.ours.exchange(SYNC)
            self.assertEqual(other.rows(CONTENT), [[b"1", b"none"]])

    def test_named_statements(self):
        self.agree(parse("SELECT $1::int AS n", "s") + SYNC, parse("SELECT 2", "s") + SYNC,
                   "EXECUTE s(1 + 2)", "PREPARE p(int) AS SELECT $1 * 2 AS n",
                   bind(["4"], "p") + execute() + SYNC, extended("EXECUTE p(5)") + SYNC,
                   close("S", "s") + close("S", "absent") + bind([], "s") + SYNC, "DEALLOCATE p",
                   "DEALLOCATE p", "PREPARE p AS SELECT 1", "DISCARD ALL", "EXECUTE p")

    def test_a_statement_outlives_a_change_of_its_table(self):
        self.agree(TABLE, "INSERT INTO t VALUES (1)", parse(CONTENT, "s") + SYNC,
                   "ALTER TABLE t ADD extra int")
        answers = self.ours.exchange(bind([], "s") + execute() + SYNC)
        self.assertEqual(dict(answers)["E"], ("ERROR", "0A000"))

    def test_suspended_portals(self):
        self.agree(parse(SERIES) + bind() + execute(rows=2) * 4 + SYNC, execute() + SYNC,
                   TABLE, "BEGIN",
                   parse("SELECT generate_series(1, 100000000)") + bind(portal="p")
                   + execute("p", 2) + SYNC, "INSERT INTO t VALUES (1)", execute("p", 1) + SYNC,
                   "FETCH 2 FROM p", "COMMIT", execute("p", 1) + SYNC,
                   parse("INSERT INTO t VALUES (2), (3) RETURNING id") + bind() + execute(rows=1)
                   + SYNC, CONTENT)

    def test_cursors(self):
        self.agree(f"DECLARE c CURSOR FOR {SERIES}", TABLE, "INSERT INTO t VALUES (1)", "BEGIN",
                   f"DECLARE c NO SCROLL CURSOR FOR {SERIES}", f"DECLARE d CURSOR FOR {CONTENT}",
                   "DELETE FROM t", "FETCH ALL FROM d", "FETCH c", "MOVE 1 IN c",
                   extended("FETCH 1 FROM c", results=[1]) + SYNC, "FETCH ABSOLUTE 5 FROM c",
                   "FETCH c", "CLOSE c", "SAVEPOINT s", f"DECLARE c CURSOR FOR {SERIES}",
                   "ROLLBACK TO s", "FETCH d", "FETCH c", "ROLLBACK",
                   extended("DECLARE h CURSOR WITH HOLD FOR SELECT $1::int AS n", ["7"]) + SYNC,
                   describe("P", "h") + SYNC, "FETCH h", "CLOSE ALL", "FETCH h")

    def test_copy_out(self):
        self.agree(TABLE, r"""INSERT INTO t VALUES (1, E'a\tb\\\n"c",'), (2, ''), (3, NULL)""")
        for options in ["", "(FORMAT csv, HEADER)", "(FORMAT binary)", "(DELIMITER ',', NULL '-')",
                        "(FORMAT csv, FORCE_QUOTE *, ESCAPE '\\')"]:
            self.agree(f"COPY ({CONTENT}) TO STDOUT {options}",
                       f"COPY (SELECT 1 AS n WHERE false) TO STDOUT {options}")
        self.agree(extended(f"COPY ({CONTENT}) TO STDOUT") + SYNC)

    def test_copy_in_text(self):
        self.agree(TABLE)
        for data in ["1\ta\\tb\\\\\\101\\x41\\q\n2\t\\N\n3\t\n4\tno end", "1\ta\r\n2\tb\r\n", "",
                     "1\ta\\\nb\n\\.\n", "1\n", "1\ta\tb\n", "x\ta\n", "1\ta\n1\tb\n", "\\N\ta\n",
                     b"1\t\xff\n", "1\t\\0\n", "1\ta\n2\tb\r3\tc\n"]:
            self.copy_in("COPY t FROM STDIN", data, piece=1)
        self.copy_in("COPY t (id) FROM STDIN", "1\n2\n")

    def test_copy_in_csv(self):
        self.agree(TABLE)
        for options, data in [("", '1,"a,""b""\nc"\n2,\n3,""\n4, a"b"c \n'), ("", '1,"open\n'),
                              (", HEADER", "x\n1,a\n"), (", HEADER MATCH", "id,other\n1,a\n"),
                              (", ESCAPE '\\'", '1,"a\\"b\\\\\\c"\n'),
                              (", FORCE_NULL (note)", '1,""\n'),
                              (", FORCE_NOT_NULL (note)", "1,\n")]:
            self.copy_in(f"COPY t FROM STDIN (FORMAT csv{options})", data, piece=1)

    def test_copy_in_binary(self):
        self.agree(TABLE)
        rows = fields([struct.pack("!i", 1), "a"]) + fields([struct.pack("!i", 2), None])
        for data in [BINARY_HEADER + rows + b"\xff\xff", BINARY_HEADER + rows[:-1], b"text",
                     BINARY_HEADER + fields([bytes(5), "a"]), BINARY_HEADER + fields([bytes(4)])]:
            self.copy_in("COPY t FROM STDIN (FORMAT binary)", data, piece=3)

    def test_copy_into_a_partition_keeps_to_its_bounds(self):
        self.agree("CREATE TABLE t (id int, note text) PARTITION BY RANGE (id);"
                   "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);"
                   "CREATE TABLE rest PARTITION OF t DEFAULT")
        for name in ("low", "rest", "t"):
            for data in ("1\ta\n", "1\ta\n10\tb\n", "\\N\tc\n"):
                self.copy_in(f"COPY {name} FROM STDIN", data)

    def test_copy_in_with_a_stray_end_marker(self):
        self.agree(TABLE)
        for data in ("1\ta\\.b\n", "1\ta\\\\.b\n", "1\ta\\\\\\.b\n"):
            self.copy_in("COPY t FROM STDIN", data)

    def test_rows_are_not_described_in_a_failed_transaction(self):
        self.agree(parse(SERIES, "s") + SYNC, "BEGIN", "SELECT absent", describe("S", "s") + SYNC,
                   extended("ROLLBACK") + SYNC)

    def test_a_wrong_count_of_formats_does_not_end_the_session(self):
        self.agree(extended("SELECT $1::int", ["1"], formats=[0, 0]) + SYNC, "SELECT 1")

    def test_copy_in_of_many_pieces(self):
        self.agree(TABLE, "COPY t FROM STDIN",
                   copy_data("".join(f"{n}\t{'x' * 400}\n" for n in range(5000))) + COPY_DONE,
                   "SELECT count(*), sum(id), min(note) FROM t")

    def test_copy_in_that_is_given_up(self):
        self.agree(TABLE, "COPY t FROM STDIN", copy_data("1\ta\n") + message("f", text("no")),
                   extended("COPY t FROM STDIN") + SYNC, copy_data("2\tb\n") + COPY_DONE + SYNC,
                   "COPY absent FROM STDIN", CONTENT)

    def test_an_error_counts_its_position_in_characters(self):
        self.ours.send(message("Q", text("SELECT 'üü', nothing")))
        self.ours.read_until("E")
        self.assertIn(b"\0P14\0", self.ours.last_body)
