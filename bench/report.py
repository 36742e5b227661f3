"""A workload's figures, as a table and as JSON."""

from dataclasses import dataclass, field
from statistics import median

PRODUCT = "Colonnade"


@dataclass
class Measure:
    name: str
    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)

    def add(self, engine: str, value: float) -> None:
        self.samples.setdefault(engine, []).append(value)

    def median(self, engine: str) -> float:
        return median(self.samples[engine])

    def ratios(self) -> dict[str, float]:
        """The product's median over each peer's."""
        peers = [engine for engine in self.samples if engine != PRODUCT]
        return {peer: self.median(PRODUCT) / self.median(peer) for peer in peers}

    def cell(self, engine: str) -> str:
        values = self.samples.get(engine)
        if not values:
            return ""
        spread = f" ({number(min(values))}-{number(max(values))})" if len(values) > 1 else ""
        return number(median(values)) + spread


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass
class Report:
    title: str
    measures: list[Measure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def measure(self, name: str, unit: str) -> Measure:
        self.measures.append(Measure(name, unit))
        return self.measures[-1]

    def table(self) -> str:
        engines = list(dict.fromkeys(name for each in self.measures for name in each.samples))
        peers = [engine for engine in engines if engine != PRODUCT]
        rows = [["median (range)", "", *engines, *(f"ratio to {peer}" for peer in peers)]]
        for each in self.measures:
            ratios = {peer: f"{ratio:.2f}" for peer, ratio in each.ratios().items()}
            rows.append([each.name, each.unit, *map(each.cell, engines),
                         *(ratios.get(peer, "") for peer in peers)])
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *self.notes, *(f"FAILED: {text}" for text in self.failures)])

    def to_json(self) -> dict[str, object]:
        measures = [{"name": each.name, "unit": each.unit, "samples": each.samples,
                     "medians": {engine: each.median(engine) for engine in each.samples},
                     "ratios": each.ratios()} for each in self.measures]
        return {"workload": self.title, "measures": measures, "notes": self.notes,
                "failures": self.failures}
