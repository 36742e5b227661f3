#!/usr/bin/python3
"""Runs clang-tidy, skipping files that passed before with the same content, headers and flags.

Usage: tidy.py FILE... -- COMPILER_FLAG...
"""

import functools
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "colonnade" / "tidy"
INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)
SEARCH_PATH = (Path("."), Path("build/gen"))


@functools.cache
def content(path: Path) -> bytes:
    return path.read_bytes()


def with_headers(source: Path) -> list[Path]:
    """The file and every project header that it reaches."""
    reached = [source]
    for path in reached:
        for name in INCLUDE.findall(content(path)):
            candidates = (root / name.decode() for root in SEARCH_PATH)
            header = next((file for file in candidates if file.exists()), None)
            if header and header not in reached:
                reached.append(header)
    return reached


def check(source: Path, flags: list[str], settings: bytes) -> bool:
    digest = hashlib.sha256(settings)
    for path in with_headers(source):
        digest.update(bytes(path) + b"\0" + content(path))
    passed = CACHE / digest.hexdigest()
    if passed.exists():
        return True
    run = subprocess.run(
        [TIDY, "--quiet", str(source), "--", *flags], capture_output=True, text=True, check=False
    )
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    passed.touch()
    return True


def main() -> int:
    split = sys.argv.index("--")
    sources, flags = [Path(name) for name in sys.argv[1:split]], sys.argv[split + 1:]
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    settings = version + Path(".clang-tidy").read_bytes() + " ".join(flags).encode()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: check(source, flags, settings), sources))
    print(f"clang-tidy: {results.count(True)} of {len(results)} units clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
