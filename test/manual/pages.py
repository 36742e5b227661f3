"""The manual's pages, taken apart into prose and fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)


@dataclass
class Block:
    line: int
    kind: str  # What follows the opening fence.
    text: str


class Page:
    def __init__(self, path):
        self.path = path
        self.name = str(path.relative_to(ROOT))
        self.text = path.read_text()
        self.prose = FENCE.sub("", self.text)
        self.blocks = [
            Block(self.text.count("\n", 0, fence.start()) + 1, fence[2],
                  re.sub(f"(?m)^{fence[1]}", "", fence[3]))
            for fence in FENCE.finditer(self.text)]

    @property
    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    @property
    def links(self):
        return re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`\n]*`", "", self.prose))


PAGES = {page.name: page
         for page in map(Page, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])}
