"""Runs who_may.txt."""

import itertools
import re
from pathlib import Path

import psycopg

from nodes import ADMIN, OneNode, outcome_of

LEVELS = ["anyone", "stranger", "reader", "writer", "admin"]
WORLD = """
    CREATE TABLE t (a int); INSERT INTO t VALUES (1);
    CREATE TABLE secret (a int); INSERT INTO secret VALUES (42);
    CREATE TABLE keyed (a int PRIMARY KEY);
    CREATE VIEW window_on_secret AS SELECT a FROM secret;
    CREATE SEQUENCE counter;
    CREATE TABLE parted (a int) PARTITION BY LIST (a);
    CREATE SCHEMA closed; CREATE TABLE closed.granted (a int);
    GRANT ALL ON closed.granted TO PUBLIC;
    CREATE SCHEMA workshop; GRANT ALL ON SCHEMA workshop TO writer;
    GRANT SELECT ON t, window_on_secret TO reader;
    GRANT reader TO writer;
    GRANT INSERT, UPDATE, DELETE ON t TO writer;
    GRANT INSERT ON keyed TO writer;
    GRANT USAGE ON SEQUENCE counter TO writer"""


def cases():
    for line in (Path(__file__).parent / "who_may.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            yield line.split(maxsplit=1)


def is_route(action):
    return action.startswith(("GET /", "POST /"))


class WhoMay(OneNode):
    def test_every_case(self):
        self.logins = {"anyone": None, "admin": ADMIN} | {
            name: self.user(name) for name in LEVELS[1:-1]
        }
        self.sessions = {
            login: self.enterContext(self.node.connect(login, prepare_threshold=None))
            for login in self.logins.values()
            if login
        }
        version = self.node.sql(WORLD).json["version"]
        numbers = itertools.count(100)
        for least, template in cases():
            ways = [self.by_route] if is_route(template) else [self.by_postgres]
            if not is_route(template) and not template.startswith("pg: "):
                ways.append(self.by_http)
            for way in ways:
                with self.subTest(case=template, way=way.__name__):
                    outcomes = {}
                    for level in LEVELS:
                        # Until one succeeds, all can try on the same objects.
                        if level == LEVELS[0] or "ok" in outcomes.values():
                            action = self.prepare(
                                template.format(
                                    n=next(numbers), version=version, address=self.node.address
                                )
                            )
                        outcomes[level] = way(self.logins[level], action)
                    allowed = itertools.dropwhile(lambda level: level != least, LEVELS)
                    self.assertEqual(
                        outcomes,
                        dict.fromkeys(LEVELS, "42501")
                        | {"anyone": "28000"}
                        | dict.fromkeys(allowed, "ok"),
                    )

    def prepare(self, text):
        action, *preparations = re.split(r" +after ", text.removeprefix("pg: "))
        for statement in preparations:
            self.node.rows(statement)
        return action

    def by_route(self, login, action):
        method, target = action.split()
        body = None if method == "GET" else "SELECT 1" if target == "/v1/sql" else "5\n"
        return self.node.request(method, target, body, login).outcome

    def by_http(self, login, text):
        return self.node.sql(text, login).outcome

    def by_postgres(self, login, text):
        if login is None:
            with self.assertRaisesRegex(psycopg.OperationalError, "no password supplied"):
                self.node.connect(("admin", ""))
            return "28000"
        session = self.sessions[login]
        outcome = outcome_of(session, text)
        session.rollback()
        return outcome

    def test_the_table_has_every_route(self):
        tried = [action.split()[1] for _, action in cases() if is_route(action)]
        for path in self.node.request("GET", "/openapi.json").json["paths"]:
            self.assertTrue(any(each.startswith(path.split("{")[0]) for each in tried), path)
