#!/usr/bin/python3
"""Runs random queries on Colonnade and on a private PostgreSQL, and prints where they differ."""

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import shapes
from generator import Generator, Query

POSTGRES = Path("/usr/lib/postgresql/15/bin")
FILL_IN_ANSWERS = Path(__file__).parent.parent / "sql" / "oracle.py"
QUERIES_PER_SEED = 500
NUMBER = re.compile(r"(\d+\.\d+(?:e[-+]\d+)?)")


@contextlib.contextmanager
def private_postgres(folder):
    """Yields the environment that reaches a server whose only socket is in the folder."""
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        subprocess.run([POSTGRES / program, "-D", folder / "data", *arguments], user=user,
                       cwd=folder, check=True, stdout=subprocess.DEVNULL)

    run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--locale=C", "-E", "UTF8")
    run("pg_ctl", "start", "-l", "log", "-o",
        f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off -c jit=off")
    try:
        inherited = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        yield inherited | {"PGHOST": str(folder), "PGPORT": "5432", "PGUSER": "postgres"}
    finally:
        run("pg_ctl", "stop", "-m", "immediate")


def answers(script, statements, command, environment):
    script.write_text("\n\n".join(statements) + "\n")
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    records = script.read_text().rstrip("\n").split("\n\n")
    assert len(records) == len(statements)
    return [record.partition("\n----\n")[2] for record in records]


def differs_beyond_38_digits(query, ours, theirs):
    """Whether all is the same, except that we have rounded long numerics."""
    def is_rounded(our, their):
        # A result also takes its number of decimals from operands that were rounded.
        decimals = len(our.partition(".")[2])
        inherited = not query.is_single and decimals >= 16 and len(our) < len(their)
        is_long = len(their) > 38 or inherited
        allowed = max(Decimal(10) ** -decimals, Decimal(their) * Decimal("1e-35"))
        return is_long and "e" not in their and abs(Decimal(our) - Decimal(their)) <= allowed

    ours, theirs = NUMBER.split(ours), NUMBER.split(theirs)
    return len(ours) == len(theirs) and ours[::2] == theirs[::2] and all(
        a == b or is_rounded(a, b) for a, b in zip(ours[1::2], theirs[1::2]))


def verdict(query, ours, theirs):
    """Each kind but "different" is in docs/differences.md."""
    if ours == theirs:
        return "same error" if ours.startswith("ERROR") else "same"
    if theirs == "ERROR 0A000" and " FULL JOIN " in query.sql:
        return "full join that PostgreSQL refuses"
    if ours == "ERROR 0A000" and re.search(r" FULL JOIN .* (ANY|ALL) ", query.sql):
        return "full join that Colonnade refuses"
    if differs_beyond_38_digits(query, ours, theirs) or (
            ours == "ERROR 22003" and re.search(r"\d{39}", theirs)):
        return "beyond 38 digits"
    # PostgreSQL computes constants before it knows whether a row needs them.
    if theirs.startswith("ERROR 22") and not query.is_single:
        return "order of evaluation"
    if ours.startswith("ERROR 22") and not query.is_single:
        return "order of evaluation, failing here"
    return "different"


def generate(seed):
    """Most seeds vary types and functions. Every fifth varies how queries nest, and none of its
    expressions can fail, so nothing excuses a difference."""
    if seed % 5 == 0:
        nested = shapes.Generator(seed)
        setup = list(nested.setup())
        return setup, [Query(nested.statement(), True) for _ in range(QUERIES_PER_SEED)]
    generator = Generator(seed)
    return list(generator.setup()), [generator.query() for _ in range(QUERIES_PER_SEED)]


def compare_seed(seed, options, script, postgres_environment):
    setup, queries = generate(seed)
    statements = setup + [query.sql for query in queries]
    theirs = answers(script, statements, [sys.executable, FILL_IN_ANSWERS, script],
                     postgres_environment)
    ours = answers(script, statements, [options.binary, "--gtest_filter=Script*"],
                   os.environ | {"SCRIPT": str(script), "REWRITE": "1"})
    assert not any(theirs[:len(setup)] + ours[:len(setup)]), f"seed {seed}: the tables were refused"
    for query, our, their in zip(queries, ours[len(setup):], theirs[len(setup):]):
        kind = verdict(query, our, their)
        if kind in options.show:
            ours_only, theirs_only = ([line for line in a.split("\n") if line not in b.split("\n")]
                                      for a, b in [(our, their), (their, our)])
            print(f"seed {seed}: {query.sql}\n  Colonnade:  {ours_only[:3]}\n"
                  f"  PostgreSQL: {theirs_only[:3]}", flush=True)
        yield kind


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the built sql_test")
    parser.add_argument("--seeds", type=int, default=5, help=f"each of {QUERIES_PER_SEED} queries")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--show", action="append", default=["different"], metavar="VERDICT",
                        help="also print the queries with this verdict")
    options = parser.parse_args()
    if not (POSTGRES / "initdb").exists():
        print("oracle: skipped, as postgresql-15 is not installed")
        return 0
    tally = Counter()
    with tempfile.TemporaryDirectory() as name, private_postgres(Path(name)) as environment:
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            tally.update(compare_seed(seed, options, Path(name) / "seed.test", environment))
    print("oracle:", "; ".join(f"{kind}: {count}" for kind, count in tally.most_common()))
    return 1 if tally["different"] else 0


if __name__ == "__main__":
    sys.exit(main())
