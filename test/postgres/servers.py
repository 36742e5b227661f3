"""A three-node cluster and a PostgreSQL, which start when a test first needs them."""

import atexit
import contextlib
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from bench.engines.colonnade import Colonnade
from compare import POSTGRES, private_postgres

PASSWORD = "open sesame"
RUNNING = contextlib.ExitStack()
atexit.register(RUNNING.close)
NUMBERS = itertools.count()


def scratch():
    folder = tempfile.mkdtemp()
    RUNNING.callback(shutil.rmtree, folder)
    return Path(folder)


def start_cluster(size, kind=Colonnade):
    binary = Path(os.environ["COLONNADE_TEST_BINARY"]).resolve()
    nodes = RUNNING.enter_context(contextlib.closing(kind(binary, scratch(), size, threads=2)))
    nodes.start()
    return nodes


class Place:
    """A database to connect to."""

    def __init__(self, host, ports, user, database):
        self.host, self.ports, self.user, self.database = host, ports, user, database
        self.port = ports[-1]

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        return inherited | {
            "PGHOST": self.host, "PGPORT": str(self.port), "PGUSER": self.user, "PGTZ": "UTC",
            "PGDATABASE": self.database, "PGPASSWORD": PASSWORD, "LC_ALL": "C.UTF-8"}

    def run(self, *command, input=None, check=True):
        """What a client prints."""
        program = POSTGRES / command[0] if (POSTGRES / command[0]).exists() else command[0]
        done = subprocess.run([program, *command[1:]], env=self.environment(), input=input,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              timeout=300)
        assert done.returncode == 0 or not check, f"{command[0]} failed:\n{done.stdout}"
        return done.stdout

    def sql(self, script):
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", input=script).strip()

    def new_database(self, user=None):
        name = f"db{next(NUMBERS)}"
        self.sql(f"CREATE DATABASE {name} OWNER {user or self.user}")
        return Place(self.host, self.ports, user or self.user, name)


def with_user(place):
    place.sql(f"CREATE USER ann PASSWORD '{PASSWORD}'")
    return place


def administrator_of(nodes):
    return Place("127.0.0.1", nodes.ports, "admin", "main")


@functools.cache
def ours():
    return with_user(administrator_of(start_cluster(3)))


@functools.cache
def theirs():
    if not (POSTGRES / "initdb").exists():
        raise unittest.SkipTest("postgresql-15 is not installed")
    environment = RUNNING.enter_context(private_postgres(scratch()))
    place = Place(environment["PGHOST"], [int(environment["PGPORT"])], "postgres", "postgres")
    return with_user(place)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.01)
