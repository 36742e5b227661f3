"""A client's session with one node, alike over HTTP and the PostgreSQL protocol."""

import contextlib
import http.client
import json
from types import SimpleNamespace
from urllib.parse import urlencode

import wire
from nodes import Reply

PORT = 27400


class Failure(Exception):
    """`code` is a SQLSTATE, "unsent" if no whole request left, or "lost" if no answer came."""

    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, str(message)


@contextlib.contextmanager
def breaking_as(code):
    try:
        yield
    except (OSError, http.client.HTTPException) as error:
        raise Failure(code, repr(error)) from error


def refusal(text):
    error = json.loads(text)["error"]
    return Failure(error["code"], error["message"])


class Http:
    """Answers are the API's objects. `patience` is how long it waits for a byte, or None."""

    def __init__(self, ip, patience=None):
        self.connection = http.client.HTTPConnection(ip, PORT, timeout=patience)
        self.transaction = {}
        with breaking_as("unsent"):
            self.connection.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def open(self, method, path, body, options):
        self.connection.request(method, f"{path}?{urlencode(options)}", body)
        response = self.connection.getresponse()
        if response.status != 200:
            raise refusal(response.read())
        return response

    def request(self, method, path, body=None, **options):
        with breaking_as("lost"):
            return Reply(self.open(method, path, body, options))

    def run(self, sql, **options):
        return self.request("POST", "/v1/sql", sql.encode(), **self.transaction, **options).json

    def begin(self, sql):
        self.transaction = {"transaction": self.run(sql, transaction="new")["transaction"]}

    def load(self, table, text, **options):
        return self.request("POST", f"/v1/load/{table}", text.encode(), format="csv",
                            header="false", **options).json

    def abandon_load(self, table, text, **options):
        """Sends the first half of the lines, and leaves."""
        with breaking_as("unsent"):
            self.connection.request(
                "POST", f"/v1/load/{table}?format=csv&header=false&{urlencode(options)}",
                text[:text.rfind("\n", 0, len(text) // 2) + 1].encode(),
                {"Content-Length": len(text)})
        raise Failure("unsent", "the client left")

    def changes(self, table, **options):
        with breaking_as("lost"):
            for line in self.open("GET", f"/v1/changes/{table}", None, options):
                if not line.endswith(b"\n"):
                    raise Failure("lost", "the feed broke off")
                change = json.loads(line)
                if "error" in change:
                    raise refusal(line)
                yield change


class Postgres:
    """Answers have only "rows", as the protocol does not tell versions."""

    def __init__(self, ip, patience=None):
        place = SimpleNamespace(host=ip, port=PORT, user="admin", database="main")
        with breaking_as("unsent"):
            self.client = wire.Client(place, log_in=False)
        self.client.socket.settimeout(patience)
        try:
            self.exchange(self.client.startup())
        except Failure as failure:
            self.__exit__()
            raise Failure("unsent", failure) from failure

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.__exit__()

    def exchange(self, messages):
        with breaking_as("lost"):
            self.client.send(messages)
            answers = self.client.read_until("EZG")
        kind, body = answers[-1] if answers else ("", None)
        if kind == "E":
            raise Failure(body[1], self.client.last_body.decode().replace("\0", " "))
        if kind not in ("Z", "G"):
            raise Failure("lost", "the connection closed")
        return {"rows": [body for kind, body in answers if kind == "D"]}

    def run(self, sql):
        return self.exchange(wire.query(sql) if ";" in sql else wire.extended(sql) + wire.SYNC)

    def begin(self, sql):
        self.run(f"BEGIN; {sql}")

    def load(self, table, text):
        self.exchange(wire.query(f"COPY {table} FROM STDIN (FORMAT csv)"))
        return self.exchange(wire.copy_data(text) + wire.COPY_DONE)
