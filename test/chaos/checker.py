"""Checks a history against the promises. `checker.py history.jsonl` checks a kept one again.

Versions give the serial order, so nothing is searched for: at each version, every gauge must be the
sum of the effects of the writes up to it. A record has a `kind`, an `op` number, its `start` and
`end`, and its `attempts`, each with an `outcome` and perhaps a `version`. Further:

write   `effect` on each gauge; how many `rows` bear its number; the op whose rows it `erases`;
        the gauges that it `saw`, if serializable
read    the gauges' `values`; its `version`, if known; whether of the `past`, or its `stale` bounds
feed    the `commits` of one `gauge` `after` a version, each a version and a change
traces  what was `found` in the end: op, rows, and their least and greatest version
fault   its `name`, which may explain an error
"""

import bisect
import heapq
import json
import sys
from collections import defaultdict

UNKNOWN = {"lost", "40003"}
# No connection, no quorum, a node that is stopping or has restarted, a timeout, and conflicts.
TRANSIENT = UNKNOWN | {"unsent", "57P03", "57P01", "25P01", "25P03", "57014", "40001", "40P01"}
EXPLAINED_BY = {"53100": "fill_disks"}
# A deposed leader takes 2 s to notice, and its followers trust it meanwhile.
STALENESS_SLACK = 5


class Timeline:
    """The value of each gauge at each version."""

    def __init__(self, commits):
        self.versions = sorted({version for version, _ in commits})
        self.steps = defaultdict(lambda: ([0], [0]))
        for version, effect in sorted(commits, key=lambda commit: commit[0]):
            for gauge, amount in effect.items():
                versions, sums = self.steps[gauge]
                versions.append(version)
                sums.append(sums[-1] + amount)

    def value(self, gauge, version):
        versions, sums = self.steps[gauge]
        return sums[bisect.bisect_right(versions, version) - 1]

    def values(self, gauges, version):
        return {gauge: self.value(gauge, version) for gauge in gauges}

    def first_match(self, values, least):
        later = self.versions[bisect.bisect_right(self.versions, least):]
        return next((version for version in (least, *later)
                     if self.values(values, version) == values), None)


class Checker:
    def __init__(self, records):
        self.records = records
        self.violations = []
        self.committed = {}  # The version of each write that took effect.

    def of_kind(self, kind):
        return [record for record in self.records if record["kind"] == kind]

    def violate(self, promise, text, record):
        self.violations.append(f"{promise}: {text}: {json.dumps(record)[:1500]}")

    def check_errors(self):
        faults = {fault["name"] for fault in self.of_kind("fault")}
        for record in self.records:
            for attempt in record.get("attempts", ()):
                code = attempt["outcome"]
                if (code not in {"ok", *TRANSIENT, *record.get("may_fail", ())}
                        and EXPLAINED_BY.get(code) not in faults):
                    self.violate("repair", f"no fault explains {attempt}", record)
                    break

    def check_attempts(self, write):
        """Returns the version that the client was told, if any."""
        told, may_have_committed = None, False
        for attempt in write["attempts"]:
            if attempt["outcome"] == "ok":
                if told and (attempt["version"] != told or not attempt["duplicate"]):
                    self.violate("atomicity", "a retry did not get the first outcome", write)
                if attempt.get("duplicate") and not may_have_committed:
                    self.violate("atomicity", "a refused attempt took effect", write)
                told = told or attempt.get("version")
            may_have_committed |= attempt["outcome"] in {"ok", *UNKNOWN}
        return told

    def check_write(self, write, trace, is_erased):
        version = self.check_attempts(write)
        if trace:
            rows, least, greatest = trace
            if is_erased:
                self.violate("durability", "deleted rows are back", write)
            elif is_refused(write):
                self.violate("atomicity", f"a refused write is there, as {trace}", write)
            elif rows != write.get("rows") or least != greatest or version not in (None, least):
                self.violate("atomicity", f"a write is not there once and whole: {trace}", write)
            version = version or least
        elif is_acknowledged(write) and "rows" in write and not is_erased:
            self.violate("durability", "an acknowledged write is lost", write)
        if version:
            self.committed[write["op"]] = version

    def check_writes(self, found):
        traces = {op: trace for op, *trace in found}
        writes = self.of_kind("write")
        erased = {write.get("erases") for write in writes if is_acknowledged(write)}
        for write in writes:
            self.check_write(write, traces.pop(write["op"], None), write["op"] in erased)
        for op, trace in traces.items():
            self.violate("integrity", "there are rows that nobody wrote", [op, *trace])
        return Timeline([(self.committed[write["op"]], write["effect"])
                         for write in writes if write["op"] in self.committed])

    def check_read(self, read, least, timeline):
        """Returns its version, or else the earliest that it can have had."""
        seen, version = read["values"], read.get("version")
        if version is None:
            version = timeline.first_match(seen, least)
            if version is None:
                self.violate("consistency", f"a read shows no version from {least} on", read)
        elif seen != (expected := timeline.values(seen, version)):
            self.violate("consistency", f"a read should show {expected}", read)
        elif version < least:
            self.violate("consistency", f"a read is older than version {least}", read)
        return version

    def check_commit(self, write, known, timeline):
        version = self.committed[write["op"]]
        if version <= known:
            self.violate("consistency", f"a write went before version {known}", write)
        if "saw" in write and write["saw"] != timeline.values(write["saw"], version - 1):
            self.violate("atomicity", "what a serializable write read has changed", write)
        return version if is_acknowledged(write) else None

    def check_order(self, timeline):
        """Goes through the operations as they began, with the newest version known by then."""
        running, times, known = [], [float("-inf")], [0]
        for record in sorted(self.of_kind("write") + self.of_kind("read"),
                             key=lambda record: record["start"]):
            while running and running[0][0] < record["start"]:
                end, version = heapq.heappop(running)
                times.append(end)
                known.append(max(known[-1], version))
            version, least = None, 0 if record.get("past") else known[-1]
            if stale := record.get("stale"):
                since = record["start"] - stale["max_staleness_ms"] / 1000 - STALENESS_SLACK
                least = max(known[bisect.bisect_left(times, since) - 1], stale["min_version"])
            if record["op"] in self.committed:
                version = self.check_commit(record, known[-1], timeline)
            elif "values" in record:
                version = self.check_read(record, least, timeline)
            if version:
                heapq.heappush(running, (record["end"], version))

    def check_feed(self, feed, timeline):
        last = feed["after"]
        for version, change in feed["commits"]:
            start, before, after = (timeline.value(feed["gauge"], each)
                                    for each in (last, version - 1, version))
            if version <= last or start != before or change != after - before:
                self.violate("consistency", f"the feed is wrong from {last} to {version}", feed)
                return
            last = version

    def check(self):
        self.check_errors()
        traces = [record for record in self.of_kind("traces") if "found" in record]
        if not traces:
            return [*self.violations, "repair: the writes could not be looked for in the end"]
        timeline = self.check_writes(traces[-1]["found"])
        self.check_order(timeline)
        for feed in self.of_kind("feed"):
            self.check_feed(feed, timeline)
        return self.violations


def is_acknowledged(write):
    return any(attempt["outcome"] == "ok" for attempt in write["attempts"])


def is_refused(write):
    """A retry that meets a duplicate key has met another write's, never its own."""
    outcomes = [attempt["outcome"] for attempt in write["attempts"]]
    return "ok" not in outcomes and (outcomes[-1] == "23505" or UNKNOWN.isdisjoint(outcomes))


def check(records):
    return Checker(records).check()


if __name__ == "__main__":
    with open(sys.argv[1]) as lines:
        sys.exit("\n".join(check([json.loads(line) for line in lines])) or None)
