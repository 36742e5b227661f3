"""Draws the ratios of some runs as SVG. Of two figures for one thing, the later file's is shown."""

import argparse
import json
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

from bench.report import number

WIDTH, LEFT, RIGHT, TOP, ROW = 860, 400, 810, 74, 20
INK, FAINT, BETTER, WORSE = "#1f2328", "#d0d7de", "#1b6ca8", "#d9730d"


@dataclass(frozen=True)
class Bar:
    """Turned so that more is better, whether the figure was a time, a size or a rate."""

    label: str
    times_better: float
    target: float | None


def read_bars(files: list[Path]) -> dict[str, list[Bar]]:
    peers: dict[str, dict[tuple[str, str], Bar]] = {}
    for report in (report for file in files for report in json.loads(file.read_text())):
        if report["failures"]:
            raise ValueError(f"{report['workload']} failed, so its figures count for nothing")
        for line in (line for line in report["headlines"] if line["peer"]):
            label = f"{report['subject']}: {line['name']}"
            if line["at_least"]:
                bar = Bar(label, line["figure"], line["at_least"])
            else:
                bar = Bar(label, 1 / line["figure"], line["at_most"] and 1 / line["at_most"])
            # What is in brackets, such as which query was the worst, may differ between runs.
            key = (report["subject"], line["name"].split(" (")[0])
            peers.setdefault(line["peer"], {})[key] = bar
    if not peers:
        raise ValueError("there are no ratios to draw")
    return {peer: list(bars.values()) for peer, bars in peers.items()}


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{INK}" {style}>{escape(words)}</text>'


def box(left: float, right: float, top: float, height: float, colour: str) -> str:
    return (f'<rect x="{left:.1f}" y="{top}" width="{right - left:.1f}" height="{height}" '
            f'fill="{colour}"/>')


def draw(peers: dict[str, list[Bar]]) -> str:
    marks = [mark for bars in peers.values() for bar in bars
             for mark in (bar.times_better, bar.target or 1)]
    low, high = math.floor(math.log2(min(*marks, 1))), math.ceil(math.log2(max(*marks, 2)))
    height = TOP + sum(len(bars) + 1 for bars in peers.values()) * ROW + len(peers) * 8

    def place(times: float) -> float:
        return LEFT + (math.log2(times) - low) / (high - low) * (RIGHT - LEFT)

    shapes = [box(0, WIDTH, 0, height, "#ffffff"),
              text(12, 22, "How many times faster, or smaller, Colonnade is",
                   'font-size="15" font-weight="bold"'),
              text(12, 40, "Below 1, the other is better. A black mark is the target.")]
    for power in range(low, high + 1):
        x = place(2**power)
        shapes += [box(x - 0.5, x + 0.5, TOP - 10, height - TOP, FAINT if power else INK),
                   text(x, TOP - 16, f"{2**power}" if power >= 0 else f"1/{2**-power}",
                        'text-anchor="middle"')]
    y = TOP
    for peer, bars in peers.items():
        shapes.append(text(12, y, f"Beside {peer}", 'font-weight="bold"'))
        for bar in bars:
            y += ROW
            left, right = sorted((place(1), place(bar.times_better)))
            shapes += [text(24, y, bar.label),
                       box(left, right, y - 11, 13, BETTER if bar.times_better >= 1 else WORSE),
                       text(WIDTH - 10, y, number(bar.times_better), 'text-anchor="end"')]
            if bar.target:
                x = place(bar.target)
                shapes.append(box(x - 1.5, x + 1.5, y - 13, 17, INK))
        y += ROW + 8
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
                      f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">',
                      *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m bench.chart", description=__doc__)
    parser.add_argument("json", type=Path, nargs="+", help="as the benchmarks wrote it")
    parser.add_argument("--output", type=Path, default="docs/performance.svg")
    arguments = parser.parse_args()
    try:
        arguments.output.write_text(draw(read_bars(arguments.json)))
    except (OSError, ValueError) as reason:
        parser.error(str(reason))
    except (KeyError, TypeError):
        parser.error("a file is not one that the benchmarks wrote")


if __name__ == "__main__":
    main()
