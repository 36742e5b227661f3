"""Limits whose count is easily out by a few: see test_boundaries.py for the method."""

import contextlib

import psycopg

import test_boundaries
from small_node import each
from test_boundaries import MIB, WRITE

TOKENS_OF_WRITE = 8


class ExactCounts(test_boundaries.Boundaries):
    limit_mib = 2048

    def test_tokens(self):
        self.check(self.statement, [
            ("tokens", 10_000_000, "54000", lambda n: ";" * (n - TOKENS_OF_WRITE))])

    def test_window_calls(self):
        self.check(self.statement, [
            ("one window", 10_000, "54001", lambda n: f"SELECT ARRAY[{each(n, 'max(#) OVER ()')}]"),
            ("two windows", 10_000, "54001", lambda n: (
                f"SELECT ARRAY[{each(5000, 'max(#) OVER ()')},"
                f" {each(n - 5000, 'max(#) OVER (ORDER BY a)')}] FROM t")),
        ])

    def test_a_record_of_copy(self):
        def outcome(record):
            with contextlib.closing(self.node.connect()) as connection:
                try:
                    with connection.transaction():
                        connection.execute(f"{WRITE} CREATE TABLE numbers (n int)")
                        with connection.cursor().copy("COPY numbers FROM STDIN") as copy:
                            copy.write(record)
                        connection.execute("DROP TABLE numbers")
                    return "ok"
                except psycopg.Error as error:
                    return error.sqlstate

        self.check(outcome, [("with its line end", 64 * MIB, "54000", b"1\n".rjust)])
