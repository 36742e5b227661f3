"""Runs five nodes under load, through storms of faults or, with --soak, without any."""

import argparse
import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import checker
import growth
import sandbox
from clock import Clock, Overdue
from cluster import Cluster, Exited
from faults import KINDS, Faults
from history import History
from nodes import BINARY
from sessions import Failure
from workload import Workload

STORM_SECONDS = 30
LONGEST_REQUEST = 180
SAMPLES = 200
SHORTEST_SOAK = 600  # Files pile up until history expires, which must be in the first quarter.

# Low enough for flushes, images, repairs and expiry to happen within a run. A seed picks one each.
SETTINGS = {
    "flush_after": ("3s", "15s"), "flush_batches": (8, 64), "image_entries": (200, 1500),
    "history_retention": ("20s", "60s"), "replace_dead_after": ("3s", "10s", "5min"),
    "retired_part_grace": ("1s", "10s"), "scrub_interval": ("30s",), "low_space": ("16MiB",),
    "idle_transaction_timeout": ("15s",), "label_limit": (5000,),
}


class Run:
    def __init__(self, options, evidence):
        self.options, self.evidence = options, evidence
        self.random = random.Random(options.seed)
        self.clock = Clock()
        self.history = History(evidence / "history.jsonl", self.clock)
        self.cluster = Cluster(evidence)
        self.workload = Workload(self.cluster, self.history, options.seed, options.rate)
        self.faults = Faults(self.cluster, self.history, f"{options.seed} faults")
        self.under_way = {}  # Each generator, with the time at which it goes on.
        self.problems = []

    def step(self):
        self.cluster.watch()
        if self.workload.crashes:
            raise self.workload.crashes[0]
        if hanging := self.history.hanging(LONGEST_REQUEST):
            raise Overdue(f"no answer comes to {hanging}")
        for steps, due in list(self.under_way.items()):
            if due <= self.clock.now:
                self.advance(steps)
        time.sleep(0.05)

    def advance(self, steps):
        self.under_way.pop(steps, None)
        if (seconds := next(steps, None)) is not None:
            self.under_way[steps] = self.clock.now + seconds

    def sleep(self, seconds):
        end = self.clock.now + seconds
        while self.clock.now < end:
            self.step()

    def finish(self, steps):
        for seconds in steps:
            self.sleep(seconds)

    def wait(self, obstacle):
        self.finish(self.clock.waiting(obstacle))

    def why_not_set(self, settings):
        try:
            for name, value in settings.items():
                self.cluster.members[0].sql(f"ALTER SYSTEM SET {name} = '{value}'")
        except Failure as failure:
            return f"ALTER SYSTEM gives {failure}"
        return None

    def begin(self):
        for node in self.cluster.members:
            self.cluster.start(node)
        self.wait(self.cluster.why_not_whole)
        settings = {name: self.random.choice(values) for name, values in SETTINGS.items()}
        self.history.add({"kind": "settings", **settings})
        self.wait(lambda: self.why_not_set(settings))
        self.workload.spawn(self.workload.clients[0].create_schema)
        self.wait(self.workload.why_busy)
        self.workload.start()
        self.wait(self.workload.why_untried)

    def storm(self, seconds):
        self.faults.begin_storm()
        end, calm = self.clock.now + seconds, self.random.choice((3, 6))
        while self.clock.now < end:
            name, = self.random.choices(list(self.options.faults), self.options.faults.values())
            self.workload.hurry()
            time.sleep(self.random.uniform(0, 0.02))
            self.advance(self.faults.start(name))
            self.sleep(self.random.uniform(0, calm))
        while self.under_way:
            self.step()
        self.wait(self.cluster.why_not_whole)
        if self.faults.victim:
            self.wait(self.cluster.why_damaged)

    def storms(self):
        end = self.clock.now + self.options.seconds
        while self.clock.now < end:
            self.storm(min(STORM_SECONDS, end - self.clock.now))

    def soak(self):
        samples = {node: [] for node in self.cluster.members}
        start = self.clock.now
        for number in range(1, SAMPLES + 1):
            self.sleep(start + self.options.seconds * number / SAMPLES - self.clock.now)
            for node, series in samples.items():
                series.append(growth.sample(node))
                self.history.add({"kind": "sample", "node": node.name, **series[-1]})
        for node, series in samples.items():
            print(f"{node}:", ", ".join(f"{early:.0f} to {late:.0f} {name}"
                                        for name, (early, late) in growth.levels(series).items()))
            self.problems += [f"{node}: {text}" for text in growth.grown(series)]

    def end(self):
        self.workload.is_stopping = True
        self.workload.hurry()
        self.wait(self.workload.why_busy)
        self.wait(self.cluster.why_not_whole)
        self.wait(self.cluster.why_damaged)
        client = self.workload.clients[0]
        self.wait(client.why_no_traces)
        for node in self.cluster.members:
            self.wait(lambda: client.why_no_last_read(node))
        self.finish(self.faults.stopping(self.cluster.members))

    def run(self):
        try:
            self.begin()
            self.soak() if self.options.soak else self.storms()
            self.end()
            self.problems += checker.check(self.history.records)
        except (Overdue, Exited) as error:
            self.problems.append(f"repair: {error}")
        except Exception:
            self.problems.append(traceback.format_exc())

    def keep_disks(self):
        for node in self.cluster.members:
            if node.process:
                node.process.send_signal(signal.SIGSTOP)
        for node in self.cluster.members:
            shutil.copytree(node.disk.root, node.folder / "disk",
                            ignore=shutil.ignore_patterns("filler", "lost+found"))

    def summary(self):
        records = self.history.records
        faults = Counter(record["name"] for record in records if record["kind"] == "fault")
        operations = [record["attempts"] for record in records if "attempts" in record]
        outcomes = Counter(attempt["outcome"] for attempts in operations for attempt in attempts)
        return (f"seed {self.options.seed}: {self.clock.now:.0f} s, {faults.total()} faults, "
                f"{len(operations)} operations\n  faults: {counts(faults)}\n"
                f"  answers: {counts(outcomes)}")


def counts(counter):
    return ", ".join(f"{count} {name}" for name, count in counter.most_common()) or "none"


def some_faults(text):
    if unknown := set(text.split(",")) - set(KINDS):
        raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not among {', '.join(KINDS)}")
    return {name: KINDS[name] for name in text.split(",")}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soak", action="store_true")
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("--seed", type=int, default=random.randrange(10 ** 6))
    parser.add_argument("--rate", type=float, default=25, help="operations a second, at most")
    parser.add_argument("--faults", type=some_faults, default=KINDS)
    parser.add_argument("--folder", type=Path, required=True,
                        help="has skewed_clock.so, and gets the evidence")
    options = parser.parse_args()
    if options.soak and options.seconds < SHORTEST_SOAK:
        parser.error(f"a soak needs {SHORTEST_SOAK} seconds or more")
    return options


def main():
    options = parse_options()
    name = "soak" if options.soak else "chaos"
    try:
        sandbox.enter()
    except sandbox.Unavailable as reason:
        print(f"{name} needs root's privileges: {reason}\n{name}: 0 passed, 0 failed, 1 skipped")
        return 0
    evidence = (options.folder / f"{name}-{options.seed}").resolve()
    shutil.rmtree(evidence, ignore_errors=True)
    evidence.mkdir()
    shutil.copy(BINARY, evidence / "node")  # Its cores need it, and a build may replace it.
    shutil.copy(options.folder / "skewed_clock.so", evidence)
    print(f"{name}: seed {options.seed}, for {options.seconds} s, in {evidence}", flush=True)
    run = Run(options, evidence)
    run.run()
    print(run.summary(), *run.problems[:20], sep="\n")
    if run.problems:
        run.keep_disks()
        print(f"{len(run.problems)} problems; the evidence is in {evidence}")
    else:
        shutil.rmtree(evidence)
    print(f"{name}: {int(not run.problems)} passed, {int(bool(run.problems))} failed")
    return int(bool(run.problems))


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Clients may still be waiting for answers.
