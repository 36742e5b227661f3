"""What the pages name exists: files, headings, make's targets, flags and metrics."""

import re
import unittest

from nodes import OneNode, tool
from pages import PAGES, ROOT
from test_examples import is_run

KINDS = {"sh", "sql", "output", "sh not-run", "text", "json", "yaml", "cpp"}
MOST_NOT_RUN = 6


class Pages(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in PAGES.values():
            for link in page.links:
                if link.startswith(("http://", "https://")):
                    continue
                with self.subTest(page=page.name, link=link):
                    file, _, anchor = link.partition("#")
                    target = (page.path.parent / file).resolve() if file else page.path
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, PAGES[str(target.relative_to(ROOT))].anchors)

    def test_the_index_has_every_page(self):
        names = {page.path.name for page in PAGES.values()} - {"README.md"}
        self.assertEqual(names - set(PAGES["docs/README.md"].links), set())

    def test_no_example_escapes(self):
        for page in PAGES.values():
            with self.subTest(page=page.name):
                self.assertEqual(re.findall(r"\n\n {4,}(\S.*)", page.prose), [], "use a fence")
                self.assertLessEqual({block.kind for block in page.blocks}, KINDS)
                for before, block in zip([None, *page.blocks], page.blocks):
                    if block.kind == "output":
                        self.assertTrue(before and is_run(before), f"line {block.line}")
        kinds = [block.kind for page in PAGES.values() for block in page.blocks]
        self.assertLessEqual(kinds.count("sh not-run"), MOST_NOT_RUN)

    def test_make_has_the_targets(self):
        files = [ROOT / "Makefile", *ROOT.glob("*/rules.mk"), *ROOT.glob("*/*/rules.mk")]
        rules = "".join(file.read_text() for file in files)
        targets = " ".join(re.findall(r"(?m)^([a-z][a-z -]*):(?!=)", rules)).split()
        targets += [f"test-{file.parent.name}" for file in ROOT.glob("test/*/*_test.cc")]
        for page in PAGES.values():
            code = "".join(block.text for block in page.blocks if block.kind == "sh")
            named = re.findall(r"(?m)^make ([a-z][a-z-]*)", code)
            named += re.findall(r"`(?:\S+=\S+ )?make ([a-z][a-z-]*)[ `]", page.prose)
            self.assertEqual(set(named) - set(targets), set(), page.name)

    def test_every_flag_is_described(self):
        for words, name in [([], "deploying"), (["shell"], "tools"), (["load"], "tools"),
                            (["inspect"], "tools"), (["recover"], "recovery")]:
            flags = set(re.findall(r"(?m)^  (?:-\w,)?(--[a-z-]+)", tool(*words, "--help").stdout))
            described = set(re.findall(r"--[a-z-]+", PAGES[f"docs/{name}.md"].text))
            self.assertEqual(flags - described, {"--help", "--version"} - described, words)


class Names(OneNode):
    def test_the_metrics_are_those_that_a_node_has(self):
        served = re.findall(r"(?m)^# TYPE (?:colonnade_)?(\w+)",
                            self.node.request("GET", "/metrics").text)
        rows = "".join(re.findall(r"(?m)^\|.*", PAGES["docs/monitoring.md"].prose))
        self.assertEqual(set(re.findall(r"`(\w+)`", rows)), set(served))

    def test_the_system_tables_exist(self):
        text = "".join(page.text for page in PAGES.values())
        tables = {row[0] for row in self.node.rows("SHOW TABLES FROM system")}
        self.assertEqual(set(re.findall(r"\bsystem\.([a-z_]+)", text)) - tables, set())
