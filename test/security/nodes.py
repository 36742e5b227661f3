"""Nodes as real processes on loopback, and an HTTP client for them."""

import base64
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import psycopg

BINARY = os.environ["COLONNADE_TEST_BINARY"]
# TSan slows a node tenfold and more.
ANSWER_SECONDS = 600 if Path(BINARY).parent.name == "tsan" else 60
SECRET = "the secret of this test's cluster"
ADMIN = ("admin", "first-password-of-admin")
SECURED = {"COLONNADE_SECRET": SECRET, "COLONNADE_ADMIN_PASSWORD": ADMIN[1]}


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("COLONNADE_")} | variables


def tool(*words, stdin="", **variables):
    return subprocess.run(
        [BINARY, *words],
        input=stdin,
        env=environment(variables),
        text=True,
        capture_output=True,
        timeout=60,
        check=False,
    )


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def outcome(self):
        """ "ok", or the SQLSTATE."""
        return "ok" if self.status == 200 else self.json["error"]["code"]


class Node:
    def __init__(self, cleanup, variables=SECURED):
        scratch = tempfile.TemporaryDirectory()
        cleanup(scratch.cleanup)
        cleanup(self.kill)
        self.directory = Path(scratch.name)
        self.data = self.directory / "data"
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.variables = variables
        self.tls = None  # The client's context.
        self.process = None

    def start(self, *flags, stderr=None):
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(
                [
                    BINARY,
                    "--listen",
                    self.address,
                    "--data",
                    self.data,
                    "--threads",
                    "2",
                    *(() if "--memory-limit" in flags else ("--memory-limit", "512MiB")),
                    *flags,
                ],
                env=environment(self.variables),
                stdout=log,
                stderr=stderr or log,
            )
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.request("GET", "/ready", login=None).status == 200
        except ConnectionError:
            return False

    def wait(self):
        wait_for(self.is_ready, "a node to be ready")
        return self

    @property
    def log(self):
        return (self.directory / "log").read_text()

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log, f"{text!r} in the log")

    def http(self):
        if self.tls:
            return http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=ANSWER_SECONDS, context=self.tls
            )
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=ANSWER_SECONDS)

    def request(self, method, target, body=None, login=ADMIN, headers=None):
        """`login` is a user and a password, a token, or None."""
        connection = self.http()
        try:
            connection.request(
                method, target, body and body.encode(), authorization(login) | (headers or {})
            )
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def sql(self, text, login=ADMIN, options=""):
        return self.request("POST", "/v1/sql" + options, text, login)

    def rows(self, text, login=ADMIN):
        reply = self.sql(text, login)
        assert reply.status == 200, f"{text}: {reply.text}"
        return reply.json.get("rows")

    def connect(self, login=ADMIN, **options):
        return psycopg.connect(
            **{
                "host": "127.0.0.1",
                "port": self.port,
                "user": login[0],
                "password": login[1],
                "dbname": "main",
                "autocommit": True,
                "gssencmode": "disable",
            }
            | options
        )


def authorization(login):
    if login is None:
        return {}
    if isinstance(login, str):
        return {"Authorization": f"Bearer {login}"}
    return {"Authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()}


def outcome_of(connection, text):
    """As Reply.outcome, through the PostgreSQL protocol."""
    try:
        if not text.startswith("COPY"):
            connection.execute(text)
            return "ok"
        with connection.cursor().copy(text) as copy:
            if "TO STDOUT" in text:
                list(copy)
        return "ok"
    except psycopg.Error as error:
        return error.sqlstate


def found(nodes, *flags):
    for node in nodes:
        node.start("--peers", ",".join(each.address for each in nodes), *flags)
    return nodes


class OneNode(unittest.TestCase):
    """Its tests share a node that has a secret."""

    flags = ()

    @classmethod
    def setUpClass(cls):
        cls.node = Node(cls.addClassCleanup).start(*cls.flags).wait()

    def user(self, name, options=""):
        login = (name, f"password-of-{name}")
        self.node.rows(f"CREATE USER {name} PASSWORD '{login[1]}' {options}")
        return login

    def expect(self, login, text, outcome):
        reply = self.node.sql(text, login)
        self.assertEqual(reply.outcome, outcome, f"{text}: {reply.text}")
