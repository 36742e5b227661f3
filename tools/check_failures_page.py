#!/usr/bin/python3
"""Checks that each row of docs/failures.md names tests or workloads, and that they exist."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path("docs/failures.md")


def exists(suite: str, name: str) -> bool:
    if suite == "bench":
        pattern, files = rf"def {name}\(", Path("bench", "workloads").rglob("*.py")
    elif name.startswith("test_"):
        pattern, files = rf"def {name}\(", Path("test", suite).rglob("*.py")
    else:
        pattern = r"TEST(_F|_P)?\(" + name.replace(".", r",\s+") + r"\)"
        files = Path("test", suite).rglob("*_test.cc")
    return any(re.search(pattern, file.read_text()) for file in files)


def complaints() -> Iterator[str]:
    rows = re.findall(r"^\| (\d+) \|.*\| (.*) \|$", PAGE.read_text(), re.MULTILINE)
    if not rows:
        yield "it has no rows"
    for number, cell in rows:
        named = re.findall(r"`(\w+) ([\w.]+)`", cell)
        if not named:
            yield f"row {number} names no test"
        for suite, name in named:
            if not exists(suite, name):
                yield f"row {number}: {suite} has no {name}"


if __name__ == "__main__":
    sys.exit("\n".join(f"{PAGE}: {complaint}" for complaint in complaints()) or None)
