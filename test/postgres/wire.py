"""A client that sends exactly the messages that a test gives it."""

import socket
import struct


def message(kind, body=b""):
    return kind.encode() + struct.pack("!i", len(body) + 4) + body


def text(string):
    return string.encode() + b"\0"


def counted(code, items):
    return struct.pack(f"!H{len(items)}{code}", len(items), *items)


def startup(version=3 << 16, **parameters):
    pairs = b"".join(text(name) + text(value) for name, value in parameters.items())
    return message("", struct.pack("!i", version) + pairs + b"\0")


def query(sql):
    return message("Q", text(sql))


def parse(sql, name="", types=()):
    return message("P", text(name) + text(sql) + counted("I", types))


def fields(values):
    encoded = [value.encode() if isinstance(value, str) else value for value in values]
    return struct.pack("!H", len(values)) + b"".join(
        struct.pack("!i", -1) if value is None else struct.pack("!i", len(value)) + value
        for value in encoded)


def bind(values=(), statement="", portal="", formats=(), results=()):
    return message("B", text(portal) + text(statement) + counted("h", formats) + fields(values)
                   + counted("h", results))


def describe(kind, name=""):
    return message("D", kind.encode() + text(name))


def execute(portal="", rows=0):
    return message("E", text(portal) + struct.pack("!i", rows))


def close(kind, name=""):
    return message("C", kind.encode() + text(name))


def extended(sql, values=(), types=(), **options):
    return parse(sql, types=types) + bind(values, **options) + describe("P") + execute()


def copy_data(data):
    return message("d", data.encode() if isinstance(data, str) else data)


SYNC, FLUSH, COPY_DONE = message("S"), message("H"), message("c")


def values_of(body):
    values, at = [], 2
    while at < len(body):
        size, = struct.unpack_from("!i", body, at)
        values.append(None if size < 0 else body[at + 4:at + 4 + size])
        at += 4 + max(size, 0)
    return values


def summary(kind, body):
    """What two servers should agree on."""
    if kind in "EN":
        report = {field[:1]: field[1:].decode() for field in body.split(b"\0")}
        return report[b"V"], report[b"C"]
    if kind == "T":
        columns, rest = [], body[2:]
        while rest:
            name, _, rest = rest.partition(b"\0")
            _, number, oid, length, _, binary = struct.unpack_from("!IhIhih", rest)
            columns.append((name.decode(), number, oid, length, binary))
            rest = rest[18:]
        return columns
    return values_of(body) if kind == "D" else body


class Client:
    def __init__(self, place, log_in=True, **parameters):
        self.place = place
        if place.host.startswith("/"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(f"{place.host}/.s.PGSQL.{place.port}")
        else:
            self.socket = socket.create_connection((place.host, place.port))
        self.socket.settimeout(60)
        self.input = self.socket.makefile("rb")
        if log_in:
            self.send(self.startup(**parameters))
            self.greeting = self.read_until("Z")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def startup(self, **parameters):
        return startup(user=self.place.user, database=self.place.database, TimeZone="UTC",
                       **parameters)

    def send(self, data):
        self.socket.sendall(data)

    def read_until(self, last_kinds=""):
        """Or until the server closes the connection."""
        answers = []
        while header := self.input.read(5):
            kind, size = struct.unpack("!ci", header)
            self.last_body = self.input.read(size - 4)
            answers.append((kind.decode(), summary(kind.decode(), self.last_body)))
            if kind.decode() in last_kinds:
                break
        return answers

    def exchange(self, data):
        """Up to where the server waits for more: for a query, or for the data of a COPY."""
        self.send(query(data) if isinstance(data, str) else data)
        return self.read_until("ZG")

    def rows(self, sql):
        answers = self.exchange(sql)
        assert "E" not in dict(answers), answers
        return [body for kind, body in answers if kind == "D"]

    def cancel(self, key=None):
        with Client(self.place, log_in=False) as other:
            other.send(message("", struct.pack("!i", 80877102) + (key or dict(self.greeting)["K"])))
            assert other.read_until() == []
