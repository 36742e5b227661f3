#!/usr/bin/python3
"""Checks that includes point down the table of rooms, and that the seams are not bypassed."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "net": {"base"},
    "wal": {"base"},
    "raft": {"wal", "base"},
    "catalog": {"base"},
    "tablet": {"catalog", "wal", "base"},
    "sql": {"tablet", "catalog", "base"},
    "node": {"sql", "tablet", "catalog", "raft", "wal", "net", "base"},
}

# These folders also run inside the simulator, which replays a seed exactly.
DETERMINISTIC = ("raft/", "wal/", "catalog/", "tablet/", "sql/", "node/cluster/")
BYPASSES = {
    r"<uv\.h>|<sys/socket\.h>": "Network",
    r"<thread>|<condition_variable>|<future>": "Executor",
    r"<fstream>|<filesystem>|<sys/mman\.h>|<fcntl\.h>": "Disk",
    r"_clock::now\(|\bclock_gettime\(|\bgettimeofday\(": "Clock",
    r"random_device|\brand\(\)": "Random",
}


def faults(path: Path) -> Iterator[str]:
    room = path.parts[0]
    if room not in MAY_INCLUDE:
        return
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        include = re.match(r'#include "([^/"]+)', line)
        if include and include[1] not in MAY_INCLUDE[room] | {room}:
            yield f"{path}:{number}: {room}/ may not include {include[1]}"
        if str(path).startswith(DETERMINISTIC):
            for pattern, seam in BYPASSES.items():
                if re.search(pattern, line):
                    yield f"{path}:{number}: go through {seam}, so that the simulator can run this"


def main() -> int:
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
