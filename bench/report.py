"""A workload's figures, as a table and as JSON."""

from dataclasses import asdict, dataclass, field
from statistics import median

PRODUCT = "Colonnade"


@dataclass
class Measure:
    name: str
    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)
    # For a peer, the samples to compare it with, where those are not PRODUCT's.
    rivals: dict[str, str] = field(default_factory=dict)

    def add(self, engine: str, value: float) -> None:
        self.samples.setdefault(engine, []).append(value)

    def median(self, engine: str) -> float:
        return median(self.samples[engine])

    def ratios(self) -> dict[str, float]:
        """The product's median over each peer's. A workload that failed may have none."""
        if PRODUCT not in self.samples:
            return {}
        peers = [engine for engine in self.samples if not engine.startswith(PRODUCT)]
        return {peer: self.median(self.rivals.get(peer, PRODUCT)) / self.median(peer)
                for peer in peers}

    def cell(self, engine: str) -> str:
        values = self.samples.get(engine)
        if not values:
            return ""
        spread = f" ({number(min(values))}-{number(max(values))})" if len(values) > 1 else ""
        return number(median(values)) + spread


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@dataclass(frozen=True)
class Headline:
    """A figure that the product is judged by, with its target if it has one."""

    name: str
    figure: float
    unit: str = ""
    peer: str | None = None  # The figure is a ratio to this one's.
    at_most: float | None = None
    at_least: float | None = None

    def is_met(self) -> bool | None:
        if self.at_most is not None:
            return self.figure <= self.at_most
        return None if self.at_least is None else self.figure >= self.at_least

    def cells(self) -> list[str]:
        bounds = (("at most", self.at_most), ("at least", self.at_least))
        return [self.name, f"{number(self.figure)} {f'of {self.peer}' if self.peer else self.unit}",
                "".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None),
                {True: "met", False: "MISSED", None: ""}[self.is_met()]]


@dataclass
class Report:
    title: str
    subject: str  # What the summary and the chart call it.
    measures: list[Measure] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def measure(self, name: str, unit: str) -> Measure:
        self.measures.append(Measure(name, unit))
        return self.measures[-1]

    def compare(self, measure: Measure, peer: str, at_most: float | None = None,
                at_least: float | None = None) -> None:
        self.headlines.append(Headline(measure.name, measure.ratios()[peer], peer=peer,
                                       at_most=at_most, at_least=at_least))

    def table(self) -> str:
        engines = list(dict.fromkeys(name for each in self.measures for name in each.samples))
        peers = [engine for engine in engines if not engine.startswith(PRODUCT)]
        rows = [["median (range)", "", *engines, *(f"ratio to {peer}" for peer in peers)]]
        for each in self.measures:
            ratios = {peer: number(ratio) for peer, ratio in each.ratios().items()}
            rows.append([each.name, each.unit, *map(each.cell, engines),
                         *(ratios.get(peer, "") for peer in peers)])
        failures = [f"FAILED: {text}" for text in self.failures]
        return "\n".join([*aligned(rows if engines else []), *self.notes, *failures])

    def to_json(self) -> dict[str, object]:
        measures = [{"name": each.name, "unit": each.unit, "samples": each.samples,
                     "medians": {engine: each.median(engine) for engine in each.samples},
                     "ratios": each.ratios()} for each in self.measures]
        headlines = [{**asdict(each), "met": each.is_met()} for each in self.headlines]
        return {"workload": self.title, "subject": self.subject, "measures": measures,
                "headlines": headlines, "notes": self.notes, "failures": self.failures}


def summary(reports: list[Report]) -> str:
    rows = [[report.subject, *each.cells()] for report in reports for each in report.headlines]
    failed = [f"{report.title} FAILED" for report in reports if report.failures]
    return "\n".join(["== targets", *aligned(rows), *failed] if rows or failed else [])
