"""Feeds the checks histories that break one promise each."""

import unittest

import growth
from checker import check


def attempt(outcome="ok", version=None, duplicate=False):
    return {"outcome": outcome, "version": version, "duplicate": duplicate}


class Histories(unittest.TestCase):
    """Each begins with a write of 1 at version 10, and one of 2 at version 20."""

    def setUp(self):
        self.records, self.found, self.now = [], {}, 0
        self.first = self.write(1, attempt(version=10), found=10)
        self.second = self.write(2, attempt(version=20), found=20)

    def add(self, kind, *attempts, **fields):
        self.now += 1
        self.records.append({"kind": kind, "op": self.now, "start": self.now, "end": self.now + 0.5,
                             "attempts": list(attempts or [attempt()]), **fields})
        return self.records[-1]

    def write(self, amount, *attempts, found=None, **fields):
        if found:
            self.found[self.now + 1] = [3, found, found]
        return self.add("write", *attempts, effect={"a": amount, "b": -amount}, rows=3, **fields)

    def read(self, a, version=None, b=None, **fields):
        values = {"a": a, "b": -a if b is None else b}
        return self.add("read", values=values, version=version, **fields)

    def feed(self, after, *commits):
        self.add("feed", gauge="a", after=after, commits=commits)

    def expect(self, *texts):
        found = [[op, *trace] for op, trace in self.found.items()]
        violations = check([*self.records, {"kind": "traces", "found": found}])
        self.assertEqual(len(violations), len(texts), violations)
        for text, violation in zip(texts, violations):
            self.assertIn(text, violation)

    def test_a_sound_history_passes(self):
        self.write(4, attempt("lost"))
        self.write(8, attempt("40003"), found=30)
        self.read(3)
        self.write(16, attempt("lost"), attempt("57P03"), attempt("ok", 40, True), found=40)
        self.write(32, attempt("40001"))
        self.read(27, 45)
        self.read(1, 15, past=True)
        self.read(3, 20, stale={"max_staleness_ms": 1000, "min_version": 20})
        self.feed(10, (20, 2), (25, 0), (30, 8))
        self.expect()

    def test_a_read_need_not_see_a_concurrent_write(self):
        self.read(1, 10)["start"] = self.second["end"] - 0.1
        self.expect()

    def test_a_lost_write(self):
        del self.found[self.second["op"]]
        self.expect("an acknowledged write is lost")

    def test_a_lost_write_of_no_known_version(self):
        self.write(4, attempt())
        self.expect("an acknowledged write is lost")

    def test_a_lost_update(self):
        self.read(2, 20)
        self.expect("a read should show")

    def test_deleted_rows_that_return(self):
        self.add("write", attempt(version=30), effect={"a": -1}, erases=self.first["op"])
        self.expect("deleted rows are back")
        del self.found[self.first["op"]]
        self.expect()

    def test_a_write_in_part_twice_or_at_another_version(self):
        for trace in [2, 20, 20], [6, 20, 20], [3, 20, 21], [3, 21, 21]:
            self.found[self.second["op"]] = trace
            self.expect("not there once and whole")

    def test_a_refused_write_that_took_effect(self):
        self.write(4, attempt("57P03"), found=30)
        self.expect("a refused write is there")

    def test_a_refused_attempt_that_took_effect(self):
        self.write(4, attempt("57014"), attempt("ok", 30, True), found=30)
        self.expect("a refused attempt took effect")

    def test_a_retry_that_fails_on_its_own_rows(self):
        self.write(4, attempt("lost"), attempt("23505"), found=30, may_fail=["23505"])
        self.expect("a refused write is there")

    def test_a_label_that_is_forgotten(self):
        self.second["attempts"].append(attempt(version=21))
        self.expect("a retry did not get the first outcome")

    def test_write_skew(self):
        self.write(4, attempt(version=30), found=30, saw={"a": 3})
        self.expect()
        self.write(8, attempt(version=40), found=40, saw={"a": 3})
        self.expect("what a serializable write read has changed")

    def test_a_write_that_goes_back_in_time(self):
        self.write(4, attempt(), found=15)
        self.expect("a write went before version 20")

    def test_a_stale_read(self):
        self.read(1, 10)
        self.read(1)
        self.expect("older than version 20", "no version from 20 on")

    def test_a_read_of_two_versions(self):
        self.write(4, attempt("lost"), found=30)
        self.read(7, b=-3)
        self.expect("no version from 20 on")

    def test_a_read_that_forgets_what_another_saw(self):
        self.write(4, attempt("lost"), found=30)
        self.read(7)
        self.read(3)
        self.expect("no version from 30 on")

    def test_a_read_of_the_future(self):
        self.read(7)
        self.write(4, attempt(version=30), found=30)
        self.expect("a write went before version 30")

    def test_a_read_of_what_never_committed(self):
        self.write(4, attempt("lost"))
        self.read(7)
        self.expect("no version from 20 on")

    def test_a_stale_read_beyond_its_bounds(self):
        self.read(1, 10, stale={"max_staleness_ms": 1000, "min_version": 20})
        self.now += 60
        self.read(1, 10, stale={"max_staleness_ms": 300000, "min_version": 0})
        self.read(1, 10, stale={"max_staleness_ms": 1000, "min_version": 0})
        self.expect("older than version 20", "older than version 20")

    def test_a_wrong_past(self):
        self.read(3, 15, past=True)
        self.expect("a read should show")

    def test_a_feed_that_skips_repeats_or_alters(self):
        self.feed(0, (20, 2))
        self.feed(0, (10, 1), (10, 0))
        self.feed(0, (10, 1), (20, 3))
        self.expect("from 0 to 20", "from 10 to 10", "from 10 to 20")

    def test_rows_that_nobody_wrote(self):
        self.found[99] = [1, 20, 20]
        self.expect("rows that nobody wrote")

    def test_an_error_needs_a_fault_that_explains_it(self):
        self.write(4, attempt("53100"))
        self.expect("no fault explains")
        self.add("fault", name="fill_disks")
        self.expect()
        self.add("read", attempt("XX001"))
        self.expect("no fault explains")

    def test_a_history_without_an_end(self):
        self.assertIn("could not be looked for", check(self.records)[0])


class Growth(unittest.TestCase):
    def grown(self, descriptors):
        return growth.grown([dict.fromkeys(growth.SLACK, 100) | {"descriptors": descriptors(n)}
                             for n in range(200)])

    def test_warming_up_and_swinging_are_flat(self):
        self.assertEqual(self.grown(lambda n: min(n, 40) * 5 + n % 10 * 20), [])

    def test_a_leak_is_not(self):
        self.assertEqual(self.grown(lambda n: 50 + n // 2), ["descriptors grew from 87 to 137"])
