"""PostgreSQL 15 on a loopback port, and its client programs."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.engines.cluster import unused_ports
from bench.engines.engine import Failure

PROGRAMS = Path("/usr/lib/postgresql/15/bin")


@dataclass(frozen=True)
class Endpoint:
    """A server that speaks PostgreSQL's protocol and asks for no password."""

    name: str
    port: int
    user: str
    database: str

    def run(self, program: str, *arguments: str, script: str = "") -> bytes:
        address = f"postgresql://{self.user}@127.0.0.1:{self.port}/{self.database}"
        done = subprocess.run([str(PROGRAMS / program), *arguments, address],
                              input=script.encode(), capture_output=True)
        if done.returncode != 0:
            raise Failure(done.stderr.decode())
        return done.stdout

    def psql(self, script: str) -> bytes:
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", script=script)


@contextmanager
def postgres() -> Iterator[Endpoint]:
    owner = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = unused_ports(1)[0]
    with tempfile.TemporaryDirectory() as folder:
        def control(*command: str) -> None:
            subprocess.run([str(PROGRAMS / command[0]), "-D", "data", *command[1:]], user=owner,
                           cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if owner:
            shutil.chown(folder, owner)
        control("initdb", "-A", "trust", "-U", "postgres", "--locale=C", "-E", "UTF8")
        control("pg_ctl", "start", "-l", "log", "-o", f"-p {port} -k {folder} -B 1GB")
        try:
            yield Endpoint("PostgreSQL", port, "postgres", "postgres")
        finally:
            control("pg_ctl", "stop", "-m", "immediate")
