"""Replicated servers on loopback ports, which take small durable writes."""

import ctypes
import http.client
import json
import os
import random
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bench.engines.engine import Failure

NO_ANSWER = (Failure, OSError, http.client.HTTPException)
PAYLOAD = "x" * 100


def unused_ports(count: int) -> list[int]:
    """Below the ports of outgoing connections, one of which could displace a restarting server."""
    low, high = map(int, os.environ.get("BENCH_PORTS", "12000-31999").split("-"))
    ports: list[int] = []
    for port in random.sample(range(low, high + 1), high + 1 - low):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            ports.append(port)
        if len(ports) == count:
            return ports
    raise Failure(f"fewer than {count} ports from {low} to {high} are free")


def read_body(connection: http.client.HTTPConnection) -> tuple[bytes, float]:
    """A successful response's body, and the moment at which it was complete."""
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise Failure(f"{response.status} {body.decode(errors='replace').strip()}")
    return body, time.perf_counter()


def download(port: int, path: str, body: str | None = None, timeout: float = 600) -> bytes:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
    try:
        connection.request("GET" if body is None else "POST", path, body)
        return read_body(connection)[0]
    finally:
        connection.close()


def request(port: int, path: str, body: str | None = None, timeout: float = 600) -> Any:
    return json.loads(download(port, path, body, timeout))


def retry(attempt: Callable[[], object], patience: float = 120) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            attempt()
            return
        except NO_ANSWER:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.002)


def evict(folder: Path) -> None:
    """Takes files that nobody has open out of the page cache, which drops only clean pages."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with open(path, "rb") as file:
            os.fdatasync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Cluster(ABC):
    name: str

    def __init__(self, folder: Path, size: int) -> None:
        self.folder = folder
        self.ports = unused_ports(size)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    @abstractmethod
    def command(self, port: int) -> list[str]:
        ...

    @abstractmethod
    def check_ready(self, port: int) -> None:
        ...

    @abstractmethod
    def is_leader(self, port: int) -> bool:
        ...

    @abstractmethod
    def prepare_for_writes(self) -> None:
        ...

    @abstractmethod
    def write(self, port: int, timeout: float) -> None:
        """One durable write of PAYLOAD."""

    @abstractmethod
    def write_request(self) -> tuple[str, bytes, list[str]]:
        """The same for h2load, in the server's fastest protocol: a path, a body and flags."""

    @abstractmethod
    def writes_kept(self) -> int:
        ...

    def start(self) -> None:
        """Starts the members that are not running, and waits for all."""
        for port in set(self.ports) - self._processes.keys():
            with open(self.folder / f"{port}.log", "ab") as log:
                self._processes[port] = subprocess.Popen(self.command(port), stdout=log, stderr=log)
        for port in self.ports:
            retry(lambda: self._check_started(port))

    def _check_started(self, port: int) -> None:
        if self._processes[port].poll() is not None:
            raise RuntimeError((self.folder / f"{port}.log").read_text())
        self.check_ready(port)

    def leader(self) -> int:
        leaders: list[int] = []

        def find() -> None:
            leaders[:] = filter(self.is_leader, self._processes)
            if len(leaders) != 1:
                raise Failure(f"{self.name} has {len(leaders)} leaders")

        retry(find)
        return leaders[0]

    def _memory(self, port: int, key: str) -> int:
        status = Path(f"/proc/{self._processes[port].pid}/status").read_text()
        return int(status.split(f"{key}:")[1].split()[0]) * 1024

    def peak_memory(self, port: int) -> int:
        return self._memory(port, "VmHWM")

    def resident_memory(self, port: int) -> int:
        return self._memory(port, "VmRSS")

    def cpu_seconds(self, port: int) -> float:
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self._processes[port].pid, ctypes.byref(clock)):
            raise Failure(f"the server on port {port} has gone")
        return time.clock_gettime(clock.value)

    def pin(self, port: int, core: int) -> None:
        for thread in Path(f"/proc/{self._processes[port].pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), {core})

    def send_signal(self, port: int, number: int) -> None:
        self._processes[port].send_signal(number)

    def kill(self, port: int) -> None:
        process = self._processes.pop(port)
        process.kill()
        process.wait()

    def close(self) -> None:
        for port in list(self._processes):
            self.kill(port)
