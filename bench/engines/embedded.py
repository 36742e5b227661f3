"""A database that is a library, in a process of its own."""

import json
import subprocess
from pathlib import Path

from bench.engines.engine import Answer, Failure, SqlEngine


class Embedded(SqlEngine):
    def __init__(self, folder: Path, arguments: list[str], settings: list[str]) -> None:
        self.folder = folder
        self._command = ["node", str(Path(__file__).with_name("worker.mjs")), self.name, *arguments]
        self._settings = settings
        self.start()

    def start(self) -> None:
        self._worker = subprocess.Popen(self._command, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True)
        for setting in self._settings:
            self.query(f"SET {setting}")

    def query(self, sql: str) -> Answer:
        assert self._worker.stdin and self._worker.stdout
        print(json.dumps(sql), file=self._worker.stdin, flush=True)
        reply = json.loads(self._worker.stdout.readline() or '{"error": "its process ended"}')
        if "error" in reply:
            raise Failure(f"{self.name}: {reply['error']}")
        return Answer(reply["seconds"], reply["rows"])

    def close(self) -> None:
        self._worker.kill()
        self._worker.communicate()
