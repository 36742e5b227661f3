"""What the workloads ask of a database."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

Rows = list[list[object]]


class Failure(Exception):
    """A database refused a request or gave a wrong answer."""


@dataclass(frozen=True)
class Answer:
    seconds: float
    rows: Rows


class SqlEngine(ABC):
    name: str

    @abstractmethod
    def query(self, sql: str) -> Answer:
        ...

    def number(self, sql: str) -> int:
        return int(str(self.query(sql).rows[0][0]))

    @abstractmethod
    def load(self, table: str, csv: Path) -> float:
        """The seconds until the rows of a file with a header are durable."""

    @abstractmethod
    def bytes_on_disk(self) -> int:
        ...

    @abstractmethod
    def close(self) -> None:
        ...
