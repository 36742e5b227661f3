"""A node with little memory, and the means to write large statements for it."""

import re
from pathlib import Path

from nodes import OneNode


def each(count, pattern, separator=", "):
    """In the pattern, # is the count so far and @ is one more."""
    return separator.join(
        pattern.replace("#", str(i)).replace("@", str(i + 1)) for i in range(count))


def nested(depth, opening, core, closing):
    return opening * depth + core + closing * depth


class SmallNode(OneNode):
    """After each test, it must be alive and have kept near its limit."""

    limit_mib = 256

    @classmethod
    def setUpClass(cls):
        cls.flags = ("--memory-limit", f"{cls.limit_mib}MiB")
        super().setUpClass()
        cls.node.rows(f"""CREATE TABLE t (a int, s text); INSERT INTO t VALUES (1, 'x'), (2, 'y');
                          CREATE TABLE wide ({each(1600, "c# int")});
                          INSERT INTO wide VALUES (1)""")

    def tearDown(self):
        self.assertEqual(self.node.rows("SELECT count(*) FROM t"), [[2]])
        process = Path(f"/proc/{self.node.process.pid}")
        # A sanitizer keeps much memory of its own.
        if "libmimalloc" in (process / "maps").read_text():
            [kib] = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
            self.assertLess(int(kib) / 1024, 1.5 * self.limit_mib)

    def expect_outcomes(self, outcome, statements, options=""):
        for text in statements:
            with self.subTest(text[:100]):
                self.assertEqual(self.node.sql(text, options=options).outcome, outcome)
