"""The limits that are cheap to reach, with their figures and errors read from docs/limits.md."""

import contextlib
import re

from nodes import OneNode, outcome_of
from pages import PAGES


def each(count, pattern, separator=", "):
    return separator.join(pattern.replace("#", str(i)) for i in range(count))


def nested(depth, opening, core, closing):
    return opening * depth + core + closing * depth


# The beginning of a row of the page, and statements that go just as far as they are told.
STATEMENTS = {
    "columns of a table": lambda n: f"CREATE TABLE t ({each(n, 'c# int')})",
    "keys of a table": lambda n: f"CREATE TABLE t ({each(n, 'c# int UNIQUE')})",
    "columns of a key": lambda n: f"CREATE TABLE t ({each(n, 'c# int')}, UNIQUE ({each(n, 'c#')}))",
    "checks and foreign keys": lambda n: (
        f"CREATE TABLE t (a int, {each(n, 'CONSTRAINT k# CHECK (a > #)')})"),
    "column groups": lambda n: "CREATE TABLE t (a int);" + each(
        n, "CREATE COLUMN GROUP g# ON t (a)", ";"),
    "tablets of a table": lambda n: f"CREATE TABLE t (a int) WITH (tablets = {n})",
    "replicas of a tablet": lambda n: f"CREATE TABLE t (a int) WITH (replicas = {n})",
    "a comment": lambda n: f"COMMENT ON SCHEMA public IS '{'x' * n}'",
    "`n` in `varchar(n)`": lambda n: f"SELECT 'x'::varchar({n})",
    "digits of a `numeric`": lambda n: f"SELECT 1::numeric({n})",
    "nesting of JSON": lambda n: f"SELECT '{nested(n, '[', '', ']')}'::jsonb",
    "nesting of records": lambda n: f"SELECT {nested(n, 'ROW(', '1', ')')}",
    "entries of a select list": lambda n: f"SELECT {each(n, '#')}",
    "arguments of a function": lambda n: f"SELECT concat({each(n, '#')})",
    "arguments of `GROUPING`": lambda n: (
        f"SELECT grouping({each(n, 'a')}) FROM (SELECT 1 AS a) GROUP BY a"),
    "grouping sets": lambda n: f"SELECT 1 GROUP BY GROUPING SETS ({each(n, '()')})",
    "a regular expression": lambda n: f"SELECT 'a' ~ '[{'a' * (n - 2)}]'",
    "nesting in a regular expression": lambda n: f"SELECT 'a' ~ '{nested(n, '(?:', 'a', ')')}'",
    "a template of `to_char`": lambda n: f"SELECT to_char(1, '{'9' * n}')",
    "savepoints": lambda n: each(n, "SAVEPOINT s#", ";"),
    "settings of a session": lambda n: each(n, "SET my.s# = 1", ";"),
    "a setting": lambda n: f"SET my.s = '{'x' * (n - len('my.s'))}'",
    "prepared statements": lambda n: each(n, "PREPARE p# AS SELECT 1", ";"),
    "cursors": lambda n: each(n, "DECLARE c# CURSOR FOR SELECT 1", ";"),
    "a password": lambda n: f"CREATE USER u PASSWORD '{'x' * n}'",
}

# Likewise the target and the body of a request.
REQUESTS = {
    "a label": lambda n: (f"/v1/sql?label={'x' * n}", "SELECT 1"),
    "parameters": lambda n: ("/v1/sql", f'{{"sql": "SELECT ${n}", "params": [{each(n, "#")}]}}'),
}


def limit_of(what):
    [(figure, unit, code)] = re.findall(
        rf"(?m)^\| {re.escape(what)}[^|]*\| ([\d,]+) ?(KiB)?[^|]*\| `(\w{{5}})`",
        PAGES["docs/limits.md"].prose)[:1]
    return int(figure.replace(",", "")) * (1024 if unit else 1), code


class Limits(OneNode):
    def check(self, cases, outcome):
        for what, make in cases.items():
            with self.subTest(what):
                most, code = limit_of(what)
                self.assertEqual((outcome(make(most)), outcome(make(most + 1))), ("ok", code))

    def test_statements(self):
        def outcome(text):
            with contextlib.closing(self.node.connect()) as connection:
                return outcome_of(connection, f"BEGIN; {text}")
        self.check(STATEMENTS, outcome)

    def test_requests(self):
        self.check(REQUESTS, lambda request: self.node.request("POST", *request).outcome)
