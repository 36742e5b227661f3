#!/usr/bin/python3
"""Compares Colonnade's answers to random queries with those of a PostgreSQL that it starts.

Usage: run.py SQL_TEST_BINARY FIRST_SEED SEEDS
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from generator import Generator

QUERIES_PER_SEED = 100
POSTGRESQL = Path("/usr/lib/postgresql/15/bin")
ORACLE = Path(__file__).parent.parent / "oracle.py"


@contextlib.contextmanager
def postgresql():
    """The environment that reaches a scratch server, which listens only on its own socket."""
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run([POSTGRESQL / program, "-D", f"{folder}/data", *arguments], user=user,
                           cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=postgres")
        run("pg_ctl", "start", "-l", "log", "-o", f"-F -h '' -p 5432 -k {folder} -c jit=off")
        try:
            yield os.environ | {"PGHOST": folder, "PGPORT": "5432", "PGUSER": "postgres"}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def agrees(binary, seed, environment):
    generator = Generator(seed)
    records = [*generator.setup(), *(generator.statement() for _ in range(QUERIES_PER_SEED))]
    script = Path(binary).parent / f"differential_{seed}.test"
    script.write_text("\n\n".join(records))
    subprocess.run([ORACLE, script], env=environment, check=True)
    # PostgreSQL cannot run some full joins.
    answered = [one for one in script.read_text().split("\n\n") if "ERROR 0A000" not in one]
    script.write_text("\n\n".join(answered))
    run = subprocess.run([binary, "--gtest_brief=1", "--gtest_filter=Script*"], text=True,
                         env=os.environ | {"SCRIPT": str(script)}, capture_output=True)
    if run.returncode == 0:
        script.unlink()
    else:
        print(f"seed {seed} differs; see {script}\n{run.stdout}{run.stderr}", flush=True)
    return run.returncode == 0


def main():
    binary, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    with postgresql() as environment:
        failed = sum(not agrees(binary, seed, environment) for seed in range(first, first + count))
    print(f"{count * QUERIES_PER_SEED} queries; {failed} of {count} seeds differ")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
