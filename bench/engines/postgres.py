"""PostgreSQL 15 on loopback ports, and its client programs."""

import os
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.engines.cluster import retry, unused_ports
from bench.engines.engine import Failure

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
OWNER = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.


def reachable(folder: Path) -> Path:
    """The folder if the server's user may enter it, and otherwise another on a disk."""
    may_enter = subprocess.run(["test", "-x", folder], user=OWNER, cwd="/").returncode == 0
    return folder if may_enter else Path("/var/tmp")


@dataclass(frozen=True)
class Endpoint:
    """A server that speaks PostgreSQL's protocol and asks for no password."""

    name: str
    port: int
    user: str
    database: str

    def address(self) -> str:
        return f"postgresql://{self.user}@127.0.0.1:{self.port}/{self.database}"

    def run(self, program: str, *arguments: str, script: str = "") -> bytes:
        done = subprocess.run([str(PROGRAMS / program), *arguments, self.address()],
                              input=script.encode(), capture_output=True)
        if done.returncode != 0:
            raise Failure(f"{self.name}: {done.stderr.decode().strip()}")
        return done.stdout

    def psql(self, script: str) -> bytes:
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", script=script)


class Postgres:
    """A primary. With standbys, a commit waits until it and any one of them have synced."""

    name = "PostgreSQL"

    def __init__(self, folder: Path, standbys: int) -> None:
        self._folder = folder
        self._ports = unused_ports(1 + standbys)
        self._servers: list[subprocess.Popen[bytes]] = []
        self.endpoint = Endpoint(self.name, self._ports[0], "postgres", "postgres")

    def _control(self, program: str, data: str, *arguments: str) -> None:
        subprocess.run([str(PROGRAMS / program), "-D", data, *arguments], user=OWNER,
                       cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def _serve(self, data: str, port: int) -> None:
        settings = {"port": port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "",
                    "shared_buffers": "1GB", "max_wal_size": "8GB"}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self._servers.append(subprocess.Popen(
            [str(PROGRAMS / "postgres"), "-D", data, *flags], user=OWNER, cwd=self._folder,
            stderr=subprocess.DEVNULL))

    def start(self) -> None:
        if OWNER:
            shutil.chown(self._folder, OWNER)
        primary, *standbys = self._ports
        if not (self._folder / "primary").exists():
            self._control("initdb", "primary", "-Atrust", "-Upostgres", "--locale=C", "-EUTF8")
        self._serve("primary", primary)
        retry(lambda: self.endpoint.psql("SELECT 1"))
        for port in standbys:
            self._control("pg_basebackup", str(port), "-R", "-cfast", "-d", self.endpoint.address())
            self._serve(str(port), port)
        if standbys:
            self.endpoint.psql("ALTER SYSTEM SET synchronous_standby_names = 'ANY 1 (*)';"
                               "SELECT pg_reload_conf()")
            retry(self._check_quorum)

    def _check_quorum(self) -> None:
        voters = int(self.endpoint.psql("SELECT count(*) FROM pg_stat_replication "
                                        "WHERE sync_state = 'quorum' AND state = 'streaming'"))
        if voters != len(self._ports) - 1:
            raise Failure(f"{self.name} has {voters} standbys in its quorum")

    def close(self) -> None:
        for server in self._servers:
            server.send_signal(signal.SIGQUIT)
            server.wait()
