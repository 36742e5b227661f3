"""The faults. Each is a generator that strikes, yields the seconds to wait, and then undoes itself.

They overlap freely, and may take the majority away for a while. What the database does not promise
to survive is left out: in one storm only one node loses data.
"""

import contextlib
import os
import random
import shutil
import signal
import time

from cluster import FOUNDERS
from sessions import Failure


class Faults:
    def __init__(self, cluster, history, seed):
        self.cluster, self.history, self.clock = cluster, history, history.clock
        self.random = random.Random(seed)
        self.held = set()  # Nodes whose process belongs to a fault.
        self.victim = None  # The node that loses data in this storm.
        self.leaver = None
        self.is_resizing = False
        self.name = None  # Of the fault that is being started.

    def note(self, text):
        at = time.strftime("%T", time.gmtime())
        self.history.add({"kind": "fault", "name": self.name, "at": at, "start": time.monotonic(),
                          "text": text})

    def a_while(self):
        return self.random.uniform(0.1, self.random.choice((1, 4, 12)))

    def leader_address(self):
        for node in self.free_nodes():
            with contextlib.suppress(Failure):
                return node.get("/v1/status", patience=0.3).json["leader"]
        return None

    def free_nodes(self):
        return [node for node in self.cluster.members if node not in self.held]

    def pick(self, nodes, most=1):
        """Up to `most` of them, and often the leader."""
        nodes = self.random.sample(nodes, len(nodes))
        if self.random.random() < 0.4:
            leader = self.leader_address()
            nodes.sort(key=lambda node: node.address != leader)
        return nodes[:self.random.randint(1, most)]

    @contextlib.contextmanager
    def holding(self, nodes):
        self.held.update(nodes)
        yield
        self.held.difference_update(nodes)

    @contextlib.contextmanager
    def down(self, nodes):
        with self.holding(nodes):
            for node in nodes:
                node.process.send_signal(signal.SIGSTOP)  # So that all end at one moment.
            for node in nodes:
                node.kill()
            yield
            for node in nodes:
                self.cluster.start(node)

    def operate(self, sql):
        """An operator's command, which may well be refused in a storm."""
        for node in self.pick(self.free_nodes()):
            with contextlib.suppress(Failure):
                node.sql(sql, patience=1)

    def kill(self):
        nodes, seconds = self.pick(self.free_nodes(), self.random.choice((1, 3))), self.a_while()
        self.note(f"{nodes} for {seconds:.1f} s")
        with self.down(nodes):
            yield seconds

    def kill_while_starting(self):
        nodes = self.pick(self.free_nodes())
        self.note(f"{nodes}")
        for _ in range(3):
            with self.down(nodes):
                pass
            time.sleep(self.random.uniform(0.01, 0.2))
        yield 0

    def cut_power(self):
        nodes = self.free_nodes()
        nodes = nodes if self.random.random() < 0.5 else self.pick(nodes, 2)
        self.note(f"{nodes}")
        with self.down(nodes):
            for node in nodes:
                node.disk.cut_power()
            yield self.random.uniform(0, 2)

    def terminate(self):
        nodes = self.pick(self.free_nodes(), self.random.choice((1, 1, 5)))
        self.note(f"{nodes}")
        with self.holding(nodes):
            yield from self.stopping(nodes)
            for node in nodes:
                self.cluster.start(node)

    def stopping(self, nodes):
        for node in nodes:  # A process that has only just begun has no handler yet.
            yield from self.clock.waiting(lambda: node.why_not("/health"))
        lost = self.clock.lost
        for node in nodes:
            node.terminate()
        for node in nodes:
            yield from self.clock.waiting(lambda: node.process.poll() is None and f"{node} runs on")
            # A node cuts off a stop that takes 30 s, also if it was suspended with the harness.
            node.reap(0, *[-signal.SIGALRM] * (self.clock.lost - lost > 10))

    def pause(self):
        nodes, seconds = self.pick(self.free_nodes(), 2), self.a_while()
        self.note(f"{nodes} for {seconds:.1f} s")
        with self.holding(nodes):
            for node in nodes:
                node.process.send_signal(signal.SIGSTOP)
            yield seconds
            for node in nodes:
                node.process.send_signal(signal.SIGCONT)

    def filtering(self, links, rule):
        """`links` are pairs of a sender and a receiver."""
        seconds = self.a_while()
        self.note(f"{' '.join(f'{a}>{b}' for a, b in links)}: {rule} for {seconds:.1f} s")
        with contextlib.ExitStack() as filters:
            for node in self.cluster.machines:
                if senders := [sender for sender, receiver in links if receiver == node]:
                    filters.enter_context(node.host.filtering(senders, rule))
            yield seconds

    def links_out(self):
        """From one or two nodes to the others."""
        side = self.pick(self.cluster.members, 2)
        return [(a, b) for a in side for b in self.cluster.members if b not in side]

    def partition(self):
        return self.filtering(both_ways(self.links_out()), "drop")

    def partition_one_way(self):
        links = self.links_out()
        return self.filtering(self.random.choice((links, [(b, a) for a, b in links])), "drop")

    def partition_partly(self):
        links = self.random.sample(self.links_out(), self.random.randint(1, 3))
        return self.filtering(both_ways(links), "drop")

    def some_packets(self, percents, action):
        return self.filtering(both_ways(self.links_out()),
                              f"numgen random mod 100 < {self.random.choice(percents)} {action}")

    def lose_packets(self):
        return self.some_packets((2, 10, 40), "drop")

    def reset_connections(self):
        return self.some_packets((1, 10), "meta l4proto tcp reject with tcp reset")

    def garble_packets(self):
        """Sets a byte of the payload. TCP does not notice, as a veth link checks no checksums."""
        byte = self.random.choice((40, 50, 70, 100, 200, 1000)) + self.random.randrange(16)
        return self.some_packets((2, 20), f"meta l4proto tcp @th,{byte * 8},8 set 0x55")

    def jump_clock(self):
        node, = self.pick(self.cluster.members)
        skew = self.random.choice((-3600, -20, 20, 3600))
        self.note(f"{node} by {skew} s")
        node.set_skew(skew)
        yield self.a_while()
        node.set_skew(0)

    def fill_disks(self):
        nodes = self.pick(self.cluster.members, self.random.choice((1, 5)))
        # A node cannot begin without room for its identity.
        nodes = [node for node in nodes if node.disk.files("segments")]
        leaving, seconds = self.random.choice((0, 0, 100 << 10, 20 << 20)), self.a_while()
        self.note(f"{nodes} but for {leaving} bytes, for {seconds:.1f} s")
        for node in nodes:
            node.disk.fill(leaving)
        yield seconds
        for node in nodes:
            node.disk.make_room()

    def transfer_leadership(self):
        node = self.random.choice(self.cluster.members)
        self.note(f"to {node}")
        self.operate(f"ALTER SYSTEM TRANSFER LEADER TO '{node.address}'")
        yield 0

    def take_victim(self):
        """One that leaves is spared: without its identity it would come back as a new member."""
        nodes = self.pick([node for node in self.free_nodes()
                           if self.victim in (None, node) and node != self.leaver])
        self.victim = nodes[0] if nodes else self.victim
        return nodes

    def flip_bits(self):
        for node in self.take_victim():
            files = node.disk.files(self.random.choice(("", "segments", "journal", "catalog")))
            flipped = [self.flip_a_bit(node.disk, path)
                       for path in self.random.sample(files, min(len(files), 8))]
            self.note(f"{node}: {' '.join(filter(None, flipped))}")
            with self.holding([node]):
                yield self.a_while()
            with self.down([node]):  # Only a start reads the logs, and so finds their damage.
                pass

    def flip_a_bit(self, disk, path):
        with contextlib.suppress(FileNotFoundError), open(path, "r+b", buffering=0) as file:
            if used := file.read().rstrip(b"\0"):
                offset = self.random.randrange(len(used))
                disk.write_back()  # Rot takes longer than the kernel does.
                byte, = os.pread(file.fileno(), 1, offset)
                os.pwrite(file.fileno(), bytes([byte ^ 1 << self.random.randrange(8)]), offset)
                return f"{path.relative_to(disk.data)}@{offset}"
        return None

    def lose_segments(self):
        for node in self.take_victim():
            files = node.disk.files("segments")
            files = self.random.sample(files, len(files) // 2)
            self.note(f"{node}: {len(files)} are cut short or deleted")
            for path in files:
                with contextlib.suppress(FileNotFoundError):
                    if self.random.random() < 0.5:
                        os.truncate(path, path.stat().st_size // 2)
                    else:
                        path.unlink()
            yield 0

    def lose_files(self):
        for node in self.take_victim():
            pattern = self.random.choice(("journal", "segments", "catalog", "catalog/log",
                                          "catalog/ballot", "catalog/image.*"))
            self.note(f"{node}: {pattern}")
            with self.down([node]):
                for path in list(node.disk.data.glob(pattern)):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                yield self.a_while()

    def wipe(self):
        for node in self.take_victim():
            self.note(f"{node}")
            with self.down([node]):
                node.disk.wipe()
                yield self.a_while()

    def leaving(self, node, command):
        def why_listed():
            self.operate(f"ALTER SYSTEM {command} NODE '{node.address}'")
            other = self.random.choice([each for each in self.cluster.members if each != node])
            try:
                listed = other.sql("SELECT address FROM system.nodes", patience=1)
            except Failure as failure:
                return f"{other} gives {failure}"
            return [node.address] in listed and f"{command} has not removed {node}"

        for seconds in self.clock.waiting(why_listed, 300):
            yield 4 * seconds

    def lose_machine(self):
        if self.is_resizing or len(self.cluster.members) < FOUNDERS:
            return
        for node in self.take_victim():
            self.note(f"{node}")
            self.is_resizing = True
            self.cluster.remove(node)
            yield self.a_while()
            yield from self.leaving(node, "DROP")

    def drain(self):
        if self.is_resizing or len(self.cluster.members) < FOUNDERS:
            return
        node, = self.pick([each for each in self.cluster.members if each != self.victim])
        self.note(f"{node}")
        self.is_resizing, self.leaver = True, node
        yield from self.leaving(node, "DECOMMISSION")
        yield from self.clock.waiting(lambda: node in self.held and f"{node} is held")
        self.cluster.remove(node)

    def join(self):
        if self.is_resizing or len(self.cluster.members) > FOUNDERS:
            return
        node = self.random.choice([each for each in self.cluster.machines
                                   if each not in self.cluster.members])
        self.note(f"{node}")
        self.is_resizing = True
        node.disk.wipe()
        self.cluster.add(node)
        yield 0

    def begin_storm(self):
        self.victim, self.leaver, self.is_resizing = None, None, False

    def start(self, name):
        self.name = name
        return getattr(self, name)()


def both_ways(links):
    return links + [(b, a) for a, b in links]


# With how often each is chosen.
KINDS = {
    "kill": 4, "kill_while_starting": 1, "cut_power": 3, "terminate": 4, "pause": 3,
    "partition": 3, "partition_one_way": 2, "partition_partly": 2, "lose_packets": 2,
    "reset_connections": 1, "garble_packets": 2, "jump_clock": 2, "fill_disks": 3,
    "transfer_leadership": 1, "flip_bits": 3, "lose_segments": 1, "lose_files": 2, "wipe": 1,
    "lose_machine": 1, "drain": 2, "join": 3,
}
