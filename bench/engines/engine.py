"""What the workloads ask of a database."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

Rows = list[list[object]]
# Each table's primary key and then the foreign keys worth an index, for the peers that need them.
Keys = dict[str, list[str]]

# For a query of ClickHouse or PostgreSQL.
TIMEOUT_SECONDS = 60


class Failure(Exception):
    """A database refused a request or gave a wrong answer."""


class Timeout(Failure):
    """A query was stopped after TIMEOUT_SECONDS."""


@dataclass(frozen=True)
class Answer:
    seconds: float
    rows: Rows


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


class SqlEngine(ABC):
    name: str
    truncates_decimals = False

    @abstractmethod
    def query(self, sql: str) -> Answer:
        ...

    def number(self, sql: str) -> int:
        return int(str(self.query(sql).rows[0][0]))

    def create(self, schema: str, keys: Keys) -> None:
        self.query(schema)

    @abstractmethod
    def load(self, table: str, csv: Path) -> float:
        """The seconds until the rows of a file with a header are durable."""

    def settle(self, keys: Keys) -> None:
        """Ends the work that follows a load, so that it slows nobody's timed turn."""

    @abstractmethod
    def bytes_on_disk(self) -> int:
        ...

    @abstractmethod
    def close(self) -> None:
        ...
