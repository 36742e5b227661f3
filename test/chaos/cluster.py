"""The nodes as processes, each with a host, a disk and a wall clock of its own."""

import resource
import signal
import struct
import subprocess

from disk import Disk
from network import Host, make_bridge
from nodes import environment
from sessions import PORT, Failure, Http

FOUNDERS, MACHINES = 5, 7


class Exited(Exception):
    pass


class Node:
    def __init__(self, number, evidence):
        self.host = Host(number)
        self.name, self.ip = self.host.name, self.host.ip
        self.address = f"{self.ip}:{PORT}"
        self.disk = Disk(self.name)
        self.folder = evidence / self.name  # For its log and its cores.
        self.folder.mkdir()
        (self.folder / "skew").touch()
        self.set_skew(0)
        self.process = None
        self.is_stopping = False

    def __repr__(self):
        return self.name

    def set_skew(self, seconds):
        with open(self.folder / "skew", "r+b") as file:
            file.write(struct.pack("q", seconds))

    def start(self, *flags):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.host.enter, "../node", "--listen", self.address, "--insecure", "--data",
                 self.disk.data, "--threads", "2", "--memory-limit", "512MiB", *flags],
                cwd=self.folder, env=environment({"LD_PRELOAD": "../skewed_clock.so"}),
                stdout=log, stderr=log)
        self.is_stopping = False

    def kill(self):
        if self.process:
            self.process.kill()
            self.reap(-signal.SIGKILL)

    def terminate(self):
        self.is_stopping = True
        self.process.terminate()

    def reap(self, *expected):
        status, self.process = self.process.wait(), None
        if status not in expected:
            raise Exited(f"{self} exited with status {status}")

    def get(self, path, patience=5):
        with Http(self.ip, patience) as session:
            return session.request("GET", path)

    def why_not(self, path):
        try:
            self.get(path)
            return None
        except Failure as failure:
            return f"{self} answers {path} with {failure}"

    def sql(self, text, patience=60):
        with Http(self.ip, patience) as session:
            return session.run(text).get("rows")


class Cluster:
    def __init__(self, evidence):
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (most, most))
        make_bridge()
        self.machines = [Node(number, evidence) for number in range(1, MACHINES + 1)]
        self.members = self.machines[:FOUNDERS]  # Replaced, never changed: clients read it.

    def start(self, node):
        if self.members == self.machines[:FOUNDERS]:
            node.start("--peers", ",".join(each.address for each in self.members))
        else:
            node.start("--join", ",".join(each.address for each in self.members if each != node))

    def add(self, node):
        self.members = [*self.members, node]
        self.start(node)

    def remove(self, node):
        node.kill()
        self.members = [each for each in self.members if each != node]

    def watch(self):
        for node in self.members:
            if node.process and not node.is_stopping and node.process.poll() is not None:
                node.reap()

    def why_not_ready(self):
        return next(filter(None, (node.why_not("/ready") for node in self.members)), None)

    def why_not_whole(self):
        """Every member serves, the right number vote, and every tablet has all of its copies."""
        if reason := self.why_not_ready():
            return reason
        ask = self.members[0].sql
        try:
            listed = ask("SELECT address, state, role, catalog_differs FROM system.nodes")
            unwell = ask("SELECT * FROM system.tablets WHERE health NOT IN ('healthy', 'moving')")
        except Failure as failure:
            return f"the system tables give {failure}"
        alive = sorted([node.address, "alive"] for node in self.members)
        voters = sum(role != "observer" for _, _, role, _ in listed)
        if (sorted(row[:2] for row in listed) != alive or any(row[3] for row in listed)
                or voters != (5 if len(alive) >= 5 else 3)):
            return f"system.nodes has {listed}"
        return unwell and f"system.tablets has {unwell[:5]}"

    def why_damaged(self):
        """Looking for damage also has it repaired."""
        ask = self.members[0].sql
        try:
            tables = ask("SELECT tablename FROM pg_tables WHERE schemaname = 'public' "
                         "AND tablename NOT LIKE 'extra%'")
            faults = [fault for table, in tables for fault in ask(f"CHECK TABLE {table}")]
        except Failure as failure:
            return f"CHECK TABLE gives {failure}"
        return faults and f"CHECK TABLE finds {faults[:5]}"
