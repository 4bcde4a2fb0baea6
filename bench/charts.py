"""The charts of docs/benchmarks.md, drawn from the recorded tables."""

from collections.abc import Iterator

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from recorded import PAGE, Table

FOLDER = PAGE.parent / "charts"
BLUE, ORANGE, GREY, GREEN = "#1f63b0", "#d9730d", "#6b6b6b", "#2e8b57"
STYLE = {
    # Text stays text, and ids are fixed, so that a chart's file changes only with its figures.
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.axisbelow": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.12,
    "grid.color": "#e4e4e4",
    "ytick.left": False,
}
REGRET = "regret, as a share of uniform play's (lower is better)"
LOSS = "mean loss (lower is better)"

Tables = dict[str, Table]
Column = dict[str, float]


def axes_with_rows(labels: list[str], caption: str, extra_inches: float) -> Axes:
    figure = Figure(figsize=(6.2, 0.23 * len(labels) + extra_inches), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    figure.supxlabel(caption, fontsize="medium")
    return axes


def dots(table: Table, caption: str, series: dict[str, str]) -> Figure:
    """A line for each row, with a dot for each of the columns that `series` names."""
    columns = [table.column(heading) for heading in series]
    labels = [label for label in columns[0] if all(label in column for column in columns)]
    axes = axes_with_rows(labels, caption, 1.15)
    looks = zip(series.values(), columns, "oDsv", (BLUE, ORANGE, GREY, GREEN), strict=False)
    for name, column, marker, colour in looks:
        first = marker == "o"
        look = {"color": colour, "fillstyle": "full" if first else "none", "zorder": 3 - first}
        values = [column[label] for label in labels]
        axes.plot(values, range(len(labels)), marker, label=name, clip_on=False, **look)
    axes.set_xlim(left=0)
    axes.grid()
    axes.figure.legend(loc="outside upper center", ncols=3, frameon=False, handletextpad=0.1)
    return axes.figure


def speedups(groups: dict[str, Column]) -> Figure:
    """Bars from 1x, on a logarithmic axis, under a bold heading for each group."""
    rows = [row for name, column in groups.items() for row in [(name, None), *column.items()]]
    labels = ["" if ratio is None else label for label, ratio in rows]
    axes = axes_with_rows(labels, "times as fast (higher is better)", 0.8)
    for place, (label, ratio) in enumerate(rows):
        if ratio is None:
            across = mpl.transforms.blended_transform_factory(
                axes.figure.transFigure, axes.transData
            )
            backing = {"color": "white", "pad": 1}
            heading = axes.text(0.02, place, label, transform=across, weight="bold", bbox=backing)
            heading.set(va="center", in_layout=False)
            continue
        axes.barh(place, ratio - 1, 0.65, left=1, color=BLUE if ratio >= 1 else ORANGE)
        text = f"{ratio:,.{2 if ratio < 1 else int(ratio < 10)}f}x"
        axes.annotate(text, (max(ratio, 1), place), (3, -3), textcoords="offset points", size=9)
    ratios = [ratio for _, ratio in rows if ratio is not None]
    low, high = 0.9 * min(1, *ratios), max(2, *ratios)
    ticks = np.outer(10.0 ** np.arange(-2, 5), [1] if high / low > 200 else [1, 2, 5]).ravel()
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:,g}x" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(low, high * (high / low) ** 0.15)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="x")
    return axes.figure


def decision_charts(tables: Tables) -> Iterator[tuple[str, Figure]]:
    default, tuned_vw = "oraclecb's default", "Vowpal Wabbit, tuned"
    for name, table, caption, series in [
        (
            "field",
            "Regret on field problems",
            REGRET,
            {"Auto": default, "best peer": "best tuned peer", "VW": tuned_vw},
        ),
        (
            "classification",
            "Mean loss of one pass",
            LOSS,
            {"Auto": default, "best_peer": "best tuned peer", "vw_best": tuned_vw},
        ),
        (
            "generated",
            "Regret against textbook learners",
            REGRET,
            {"ours": default, "its regret": "tuned LinUCB, or Thompson sampling"},
        ),
        (
            "change",
            "Regret in rounds 1,000-2,000 after a change",
            REGRET,
            {"ours": default, "a fresh learner": "a new learner, started at the change"},
        ),
        (
            "every-learner",
            "Every learner and oracle",
            REGRET,
            {"clicks": "rare clicks", "useless": "useless features", "change": "after a change"},
        ),
        (
            "dicts-regret",
            "Regret on dicts",
            REGRET,
            {"Auto": default, "gittins tuned": "gittins, tuned", "VW tuned": tuned_vw},
        ),
        (
            "prices",
            "Regret on an interval",
            "regret (lower is better)",
            {"Interval": "Interval", "best grid": "the best grid", "Vowpal Wabbit": tuned_vw},
        ),
        (
            "pages",
            "Clicks on a page of three",
            "clicks per page (higher is better)",
            {"rank": "rank", "3 masked calls": "three calls of choose", "Vowpal Wabbit": tuned_vw},
        ),
        (
            "cover",
            "Loss beside Vowpal Wabbit's Cover",
            LOSS,
            {"Cover": "Cover", "ILOVETOCONBANDITS": "ILOVETOCONBANDITS", "VW": tuned_vw},
        ),
        (
            "policies-or-regression",
            "Policies against regression",
            REGRET,
            {"policies": "over policies", "Auto": "SquareCB, Auto", "Ridge": "SquareCB, Ridge"},
        ),
        (
            "policy-regret",
            "Regret by n = 10,000",
            "average regret after 10,000 rounds (lower is better)",
            {"needle": "needle", "graded": "graded", "close": "close"},
        ),
    ]:
        yield name, dots(tables[table], caption, series)
    caption = "% of logs whose interval holds the true value"
    series = {"least coverage": "coverage in the worst setting; the line is at 95%"}
    coverage = dots(tables["Coverage and width of 95% intervals"], caption, series)
    coverage.axes[0].axvline(95, color="black", linewidth=0.8)
    yield "coverage", coverage


def speed_charts(tables: Tables) -> Iterator[tuple[str, Figure]]:
    for name, groups in {
        "default-speed": {"simulate with Auto, against Vowpal Wabbit": ("simulate, Auto", "VW")},
        "linear-speed": {
            "simulate with SGD, against Vowpal Wabbit": ("simulate, SGD", "VW"),
            "simulate with Ridge, against Vowpal Wabbit": ("simulate, Ridge", "VW"),
            "choose and learn with Ridge, against gittins": ("choose + learn, Ridge", "gittins"),
            "LinUCB's choose and learn, against MABWiser": ("choose + learn, LinUCB", "MABWiser"),
        },
        "batches": {
            "LinUCB in batches of 250, against MABWiser": ("LinUCB in batches of 250", "MABWiser"),
            "LinUCB learning a log, against MABWiser": ("A warm start of LinUCB", "MABWiser"),
        },
        "threads": {
            "Batches, against one thread": ("Batches on two threads", "one thread"),
            "evaluate, against one thread": ("evaluate on two threads", "one thread"),
        },
        "dicts-speed": {
            "Auto, against gittins": ("Dicts, Auto against gittins", "gittins"),
            "SGD, against gittins": ("Dicts, SGD against gittins", "gittins"),
            "SGD, against Vowpal Wabbit": ("Dicts, SGD against VW", "VW"),
            "Auto on 10,000 actions, against Vowpal Wabbit": ("10,000 actions with features", "VW"),
        },
        "train": {
            "Vowpal Wabbit's formats, against Vowpal Wabbit": (
                "train with SGD, from the file",
                "VW",
            ),
            "CSV, against Vowpal Wabbit on the same events as text": (
                "train with SGD on CSV, against the same events as text",
                "VW",
            ),
        },
        "samplers": {
            "Ranking 10 of 1,000 items, against Vowpal Wabbit's CCB": (
                "Ranking 10 of 1,000 items with features",
                "Vowpal Wabbit",
            ),
            "A number from an interval, against Vowpal Wabbit's CATS": (
                "choose and learn on an interval",
                "Vowpal Wabbit",
            ),
        },
        "policy-speed": {
            "100 contexts, against NumPy": ("Whole runs, 100 contexts", "NumPy"),
            "10,000 contexts, against NumPy": ("Whole runs, 10,000 contexts", "NumPy"),
        },
        "adapters": {
            "In coba, against its Vowpal Wabbit learner": (
                "coba's synthetic environments under SequentialCB",
                "VW",
            ),
            "In river, against its LinUCBDisjoint": ("pull + update, as_river", "LinUCBDisjoint"),
        },
        "kernels": {
            "inverse_gap, against Numba": ("inverse_gap, in cache, new result", "Numba"),
            "policy_losses, against Numba": ("policy_losses", "Numba"),
            "policy_variances, against Numba": ("policy_variances", "Numba"),
            "exp_weights, against Numba": ("exp_weights", "Numba"),
        },
    }.items():
        ratios = {
            text: tables[table].column(f"vs {peer}") for text, (table, peer) in groups.items()
        }
        yield name, speedups(ratios)


def draw_all(tables: Tables) -> None:
    FOLDER.mkdir(exist_ok=True)
    with mpl.rc_context(STYLE):
        for name, figure in [*decision_charts(tables), *speed_charts(tables)]:
            figure.savefig(FOLDER / f"{name}.svg", metadata={"Date": None, "Creator": None})
