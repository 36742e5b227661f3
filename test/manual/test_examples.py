"""Runs each page's examples in order, in one shell. docs/contributing.md has the rules."""

import contextlib
import os
import random
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from nodes import BINARY, environment
from pages import PAGES, ROOT

# Commands of stage.sh.
USUAL_STAGE = "one_node; tables"
STAGES = {
    "README.md": "make_run",
    "docs/deploying.md": "",
    "docs/healing.md": "one_node --tag ssd",
    "docs/membership.md": "three_nodes",
    "docs/operating.md": "three_nodes; tables",
    "docs/recovery.md": "three_nodes; tables; stop_nodes",
}
WRITTEN_PORT = re.compile(r"\b740(\d)\b")


def ten_free_ports():
    """The first of them. They lie below those that the kernel gives to outgoing connections."""
    for first in random.sample(range(26000, 26900, 10), 90):
        with contextlib.suppress(OSError), contextlib.ExitStack() as probes:
            for port in range(first, first + 10):
                probes.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first
    raise AssertionError("no ports are free")


def is_run(block):
    """`make` is running this test, so test_pages.py only checks that its targets exist."""
    return block.kind == "sql" or block.kind == "sh" and not re.fullmatch(
        r"(make\b.*\n)+", block.text)


def examples_of(page):
    """Each block to run, with the output that is shown for it or None."""
    return [(block, after.text if after and after.kind == "output" else None)
            for block, after in zip(page.blocks, [*page.blocks[1:], None]) if is_run(block)]


def command_for(block, shown):
    command = block.text
    if block.kind == "sql":
        command = f"psql -Xq -v ON_ERROR_STOP=1 <<<{shlex.quote(block.text)}\n"
    may_fail = shown and re.search(r'"error"|ERROR', shown)
    return f"{{\n{command}}} >{block.line}.out 2>&1{' || true' if may_fail else ''}\n"


def matches(shown, actual):
    """White space and the length of a rule do not count, and … stands for anything."""
    def squeezed(text):
        return re.sub(r"--+", "--", "".join(text.split()))
    pattern = ".*".join(map(re.escape, squeezed(shown).split("…")))
    return re.fullmatch(pattern, squeezed(actual)) is not None


def run_script(script, folder):
    """Its exit code and what it printed. Whatever it started is ended."""
    (folder / "node").symlink_to(Path(BINARY).resolve())
    variables = {k: v for k, v in environment({}).items() if not k.startswith("PG")}
    variables |= {"ROOT": str(ROOT), "LC_ALL": "C.UTF-8"}
    with open(folder / "script.out", "w+") as printed:
        shell = subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder, env=variables,
            stdin=subprocess.DEVNULL, stdout=printed, stderr=printed, start_new_session=True)
        with contextlib.suppress(subprocess.TimeoutExpired):
            shell.wait(120)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        return shell.wait(), (folder / "script.out").read_text()[-4000:]


class Examples(unittest.TestCase):
    def check(self, page):
        first_port = ten_free_ports()

        def with_free_ports(text):
            return WRITTEN_PORT.sub(lambda port: str(first_port + int(port[1])), text)

        examples = examples_of(page)
        script = (Path(__file__).with_name("stage.sh").read_text()
                  + f"files; {STAGES.get(page.name, USUAL_STAGE)}\n"
                  + "".join(command_for(*example) for example in examples))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        code, printed = run_script(with_free_ports(script), folder)
        place = "the stage"
        for block, shown in examples:
            output = folder / f"{block.line}.out"
            if not output.exists():
                break
            place, printed = f"{page.name}:{block.line}", output.read_text()
            with self.subTest(place):
                self.assertTrue(shown is None or matches(with_free_ports(shown), printed),
                                f"the page shows\n{shown}\nbut it printed\n{printed}")
        self.assertEqual(code, 0, f"{place} failed:\n{printed}")

    def test_other_output_does_not_match(self):
        self.assertTrue(matches('{"a": …,\n "b": 2}', '{"a":1.5,"b":2}\n'))
        self.assertFalse(matches('{"a": …, "b": 2}', '{"a":1.5,"b":3}'))
        self.assertFalse(matches("1", "1\n2"))


for each in PAGES.values():
    if examples_of(each):
        setattr(Examples, f"test_{each.path.stem}", lambda self, page=each: self.check(page))
