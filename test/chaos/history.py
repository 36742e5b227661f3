"""What the clients asked and were told, as the records that checker.py describes."""

import contextlib
import itertools
import json
import threading
import time

from sessions import Failure


class History:
    def __init__(self, path, clock):
        self.clock = clock
        self.file = open(path, "w", buffering=1)
        self.lock = threading.Lock()
        self.records = []
        self.ops = itertools.count(1)
        self.unanswered = {}  # By thread: since when, and what.
        self.succeeded = set()

    def add(self, record):
        with self.lock:
            self.records.append(record)
            self.file.write(json.dumps(record) + "\n")

    @contextlib.contextmanager
    def operation(self, kind, name, **fields):
        """A failure of its last attempt ends it, and goes no further."""
        record = {"kind": kind, "name": name, "op": next(self.ops), "attempts": [],
                  "at": time.strftime("%T", time.gmtime()), "start": time.monotonic(), **fields}
        with contextlib.suppress(Failure):
            yield record
            self.succeeded.add(name)
        record["end"] = time.monotonic()
        self.add(record)

    @contextlib.contextmanager
    def attempt(self, record, node):
        attempt = {"node": node.name, "outcome": "ok"}
        record["attempts"].append(attempt)
        self.unanswered[threading.get_ident()] = (self.clock.now, record)
        try:
            yield attempt
        except Failure as failure:
            attempt.update(outcome=failure.code, message=failure.message)
            raise
        finally:
            del self.unanswered[threading.get_ident()]

    def hanging(self, seconds):
        return [record for since, record in list(self.unanswered.values())
                if self.clock.now - since > seconds]
