"""A bridge in the sandbox, where the clients are, and a namespace on it for each host."""

import contextlib
import itertools

from sandbox import command

SUBNET = "10.77.0"
TABLES = itertools.count()


def make_bridge():
    command("ip", "-batch", "-", stdin=f"""link set lo up
        link add hub type bridge
        address add {SUBNET}.254/24 dev hub
        link set hub up""")


class Host:
    def __init__(self, number):
        self.name, self.ip = f"n{number}", f"{SUBNET}.{number}"
        self.enter = ["nsenter", f"--net=/run/netns/{self.name}"]
        command("ip", "-batch", "-", stdin=f"""netns add {self.name}
            link add {self.name} type veth peer name eth0 netns {self.name}
            link set {self.name} master hub up""")
        command(*self.enter, "ip", "-batch", "-", stdin=f"""link set lo up
            address add {self.ip}/24 dev eth0
            link set eth0 up""")

    @contextlib.contextmanager
    def filtering(self, senders, rule):
        """Applies an nftables rule to what arrives from those hosts."""
        table = f"ip fault{next(TABLES)}"
        command(*self.enter, "nft", "-f", "-", stdin=f"""table {table} {{
            chain arriving {{
                type filter hook input priority 0
                ip saddr {{ {", ".join(sender.ip for sender in senders)} }} {rule}
            }}
        }}""")
        yield
        command(*self.enter, "nft", f"delete table {table}")
