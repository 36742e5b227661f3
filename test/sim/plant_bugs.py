#!/usr/bin/python3
"""Shows that the simulation can fail: plants each bug of a suite's bugs.txt, to see it caught.

A bug is a replacement in a scratch copy of one source file, whose unit is linked in place of the
real one.

Usage: plant_bugs.py sim|raft BUILD_DIRECTORY MOST_SEEDS [NAME...]
       plant_bugs.py --check     only sees that every bug's text is still in its source
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CAMPAIGNS = {"sim": "*.DISABLED_Campaign", "raft": "RaftSimulation.Keeps*"}


@dataclass
class Bug:
    name: str
    source: Path
    old: str
    new: str


def read_bugs(suite):
    text = Path("test", suite, "bugs.txt").read_text()
    for block in text.split("\n\n"):
        lines = [line for line in block.splitlines() if not line.startswith("#")]
        if not lines:
            continue
        name, source = lines[0].split()
        old, new = ("\n".join(line[2:] for line in lines if line[0] == sign) for sign in "-+")
        yield Bug(name, Path(source), old, new)


def with_bug(bug):
    """The source with the bug in it. Line breaks and indentation need not match."""
    pattern = r"\s+".join(map(re.escape, bug.old.split()))
    text, places = re.subn(pattern, lambda _: bug.new, bug.source.read_text())
    if places != 1:
        sys.exit(f"{bug.name}: its text occurs {places} times in {bug.source}; update bugs.txt")
    return text


def unit_with(bug):
    """The unit that has the bug's source, with the changed text where that was included."""
    listing = Path("build/units/list.mk").read_text()
    unit = re.search(f"^UNIT_OF_{bug.source} := (.*)", listing, re.MULTILINE)[1]
    return Path(unit).read_text().replace(f'#include "{bug.source}"\n', with_bug(bug))


def hunt(bug, text, suite, build, seeds):
    """The first failure that the simulation reports, or None."""
    copy = build / "bugs" / f"{bug.name}.cc"
    copy.parent.mkdir(exist_ok=True)
    if not copy.exists() or copy.read_text() != text:
        copy.write_text(text)
    program = copy.with_suffix(f".{suite}")
    subprocess.run(["make", program], check=True, stdout=subprocess.DEVNULL, close_fds=False)
    run = subprocess.run(
        [program, "--gtest_also_run_disabled_tests", f"--gtest_filter={CAMPAIGNS[suite]}"],
        env=os.environ | {"SEEDS": seeds, "FAILURES": "1"}, capture_output=True, text=True)
    program.unlink()
    failure = re.search(r"^seed \d+: .*", run.stderr, re.MULTILINE)
    return failure and failure[0]


def main():
    if sys.argv[1:] == ["--check"]:
        for suite in CAMPAIGNS:
            for bug in read_bugs(suite):
                with_bug(bug)
        return 0
    suite, build, seeds, *names = sys.argv[1:]
    bugs = [bug for bug in read_bugs(suite) if not names or bug.name in names]
    units = [unit_with(bug) for bug in bugs]
    missed = 0
    for bug, unit in zip(bugs, units):
        failure = hunt(bug, unit, suite, Path(build), seeds)
        print(f"{bug.name:<40} {failure or 'NOT CAUGHT'}", flush=True)
        missed += not failure
    print(f"{len(bugs) - missed} of {len(bugs)} bugs were caught")
    return 1 if missed or not bugs else 0


if __name__ == "__main__":
    sys.exit(main())
