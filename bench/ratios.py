"""The tables that end a benchmark run. Targets are printed beside the ratios, never asserted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

OURS = "oraclecb"
# The heading under which pytest prints the tables.
SUMMARY = "peer's time over ours"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One table, with a row for each case.

    Attributes:
        targets: For each peer, the least wanted ratio of its time to ours. Reaching one is enough.
        unit: What a time is divided by, such as "round".
        on_mean: Whether the target is for the geometric mean, and not for each case.
    """

    title: str
    targets: dict[str, float]
    unit: str
    on_mean: bool = False


@dataclass(frozen=True)
class Report:
    """A table of figures that have no peer."""

    title: str
    columns: tuple[str, ...]


@dataclass
class Timing:
    seconds: float  # for one unit
    remark: str = ""


@dataclass
class Scoreboard:
    """Timings by comparison, case and side, and figures that have no peer."""

    timings: dict[Comparison, dict[str, dict[str, Timing]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    reports: dict[Report, list[list[str]]] = field(default_factory=lambda: defaultdict(list))

    def lines(self) -> Iterator[str]:
        for comparison, cases in self.timings.items():
            wanted = " or ".join(f"{x:g}x {peer}" for peer, x in comparison.targets.items())
            yield f"{comparison.title} (ns per {comparison.unit}; target {wanted})"
            yield from aligned(list(_rows(comparison, cases)))
            yield ""
        for report, rows in self.reports.items():
            yield report.title
            yield from aligned([["", *report.columns], *rows])
            yield ""


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Rows of equal length as text: the first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        right = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([label.ljust(widths[0]), *right]).rstrip()


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _rows(comparison: Comparison, cases: dict[str, dict[str, Timing]]) -> Iterator[list[str]]:
    peers = list(comparison.targets)
    sides = [OURS, *peers]

    def judged(ratios: dict[str, float], counts: bool) -> list[str]:
        met = any(ratio >= comparison.targets[peer] for peer, ratio in ratios.items())
        cells = [f"{ratios[peer]:.2f}x" if peer in ratios else "-" for peer in peers]
        return [*cells, verdict(met) if counts and len(ratios) == len(peers) else ""]

    yield ["", *sides, *(f"vs {peer}" for peer in peers), ""]
    by_peer = defaultdict(list)
    for case, timings in cases.items():
        ratios = {
            peer: timings[peer].seconds / timings[OURS].seconds
            for peer in peers
            if peer in timings and OURS in timings
        }
        for peer, ratio in ratios.items():
            by_peer[peer].append(ratio)
        times = (_cell(timings.get(side)) for side in sides)
        yield [case, *times, *judged(ratios, not comparison.on_mean)]
    if comparison.on_mean:
        means = {peer: geometric_mean(ratios) for peer, ratios in by_peer.items()}
        yield ["geometric mean", *[""] * len(sides), *judged(means, True)]


def _cell(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    nanoseconds = timing.seconds * 1e9
    digits = 0 if nanoseconds >= 20 else 2 if nanoseconds >= 1 else 3
    time = f"{nanoseconds:,.{digits}f}"
    return f"{time} ({timing.remark})" if timing.remark else time
