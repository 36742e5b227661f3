#!/usr/bin/python3
"""Gathers neighbouring sources into units that are compiled as one, so that headers are read and
templates instantiated once for a dozen files. That is about three times as fast.

Two files share a unit only if neither mentions a name that the other keeps to itself.

Usage: units.py OUTPUT_DIR SOURCE...
Writes the units there, touching only those that change, and OUTPUT_DIR/list.mk.
"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

MOST_BYTES = 100_000
SMALL_ROOMS = ("base", "net", "tablet")
NOT_CODE = re.compile(r'R"(\w*)\(.*?\)\1"|\'"\'|"(?:\\.|[^"\\\n])*"|//[^\n]*', re.DOTALL)
UNQUALIFIED = re.compile(r"(?<![\w.>:])[A-Za-z_]\w*")
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  $", re.MULTILINE | re.DOTALL)
# clang-format leaves what is declared in a namespace at the start of its line.
DECLARATION = re.compile(r"^(?:[A-Za-z_]|\[\[).*", re.MULTILINE)
LEAKING = re.compile(r"^(?:using|static|const|constexpr|namespace \w+ =) .*", re.MULTILINE)
BRACKETED = re.compile(r"<[^<>]*>|\[\[.*?\]\]|__attribute__\(\(.*?\)\)")
DECLARED = re.compile(r"(?:struct|class|union|enum class|enum) (\w+)|(\w+)(?:[(\[;]| ?[={])")
WHOLE_FILE = re.compile(r"^(?:using namespace|#pragma|#define|#undef).*", re.MULTILINE)


def declared_by(line: str) -> str | None:
    """The name that a declaration beginning on this line brings in."""
    count = 1
    while count:
        line, count = BRACKETED.subn("", line)
    found = DECLARED.search(line)
    if not found or (line[: found.start()].endswith("::") and not line.startswith("using ")):
        return None
    name = found[1] or found[2]
    return None if name.isupper() or name in ("namespace", "static_assert") else name


@dataclass
class Source:
    path: Path
    size: int
    private: dict[str, str]  # Each name with the line that declares it.
    mentioned: set[str]
    directives: set[str]

    @staticmethod
    def read(path: Path) -> "Source":
        text = path.read_text()
        code = NOT_CODE.sub("", text)
        lines = LEAKING.findall(code)
        for block in UNNAMED_NAMESPACE.findall(code):
            lines += DECLARATION.findall(block)
        private = {name: line for line in lines if (name := declared_by(line))}
        mentioned = set(UNQUALIFIED.findall(code)) | private.keys()
        return Source(path, len(text), private, mentioned, set(WHOLE_FILE.findall(code)))

    def leaks_into(self, other: "Source") -> bool:
        return any(
            not (line.startswith(("using ", "namespace ")) and other.private.get(name) == line)
            for name, line in self.private.items()
            if name in other.mentioned
        )

    def fits(self, unit: list["Source"]) -> bool:
        return self.size + sum(other.size for other in unit) <= MOST_BYTES and not any(
            self.directives != other.directives or self.leaks_into(other) or other.leaks_into(self)
            for other in unit
        )


def family_of(path: Path) -> Path:
    """The folder whose files may share a unit. Tests are compiled unlike their helpers."""
    folders = path.parent.parts
    depth = 3 if folders[:2] == ("node", "cluster") else 1 if folders[0] in SMALL_ROOMS else 2
    family = Path(*folders[:depth])
    return family / ("cases" if path.stem.endswith("_test") else "unit")


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    output = Path(sys.argv[1])
    families: dict[Path, list[list[Source]]] = defaultdict(list)
    for name in sorted(sys.argv[2:]):
        source = Source.read(Path(name))
        units = families[family_of(source.path)]
        if unit := next((unit for unit in units if source.fits(unit)), None):
            unit.append(source)
        else:
            units.append([source])

    listing = ""
    for family, units in families.items():
        for number, unit in enumerate(units):
            path = Path(f"{family}{number}.cc")
            write_if_changed(output / path, "".join(f'#include "{one.path}"\n' for one in unit))
            listing += "".join(f"UNIT_OF_{one.path} := {output / path}\n" for one in unit)
    (output / "list.mk").write_text(listing)


if __name__ == "__main__":
    main()
