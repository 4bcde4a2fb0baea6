"""The README's table of figures, made from the recorded tables."""

import re

from recorded import BENCH, Table

README = BENCH.parent / "README.md"
HEADER = "| What was measured | Compared with | Result |\n|---|---|---:|\n"
MEAN = "geometric mean"


def rows(tables: dict[str, Table]) -> list[tuple[str, str, str]]:
    def less(share: float, what: str) -> str:
        return f"{abs(1 - share):.0%} {'less' if share < 1 else 'more'} {what}"

    def speed(name: str, peer: str, row: str = MEAN) -> str:
        ratio = tables[name].column(f"vs {peer}")[row]
        return f"{ratio:.{int(ratio < 10)}f}x as fast"

    field = tables["Regret on field problems"].column("Auto / best")
    loss = tables["Geometric mean of loss ratios"].column("ratio")
    return [
        (
            "The default, on 18 problems with noisy, rare, late or changing outcomes",
            "The best of 17 peer settings, picked for each problem",
            less(field[MEAN], "regret"),
        ),
        (
            "The default, on 17 classification sets",
            "The best tuned peer for each set",
            less(loss["Auto / best_peer"], "loss"),
        ),
        (
            "The default, on the same sets",
            "Vowpal Wabbit, at the best of ten settings",
            less(loss["Auto / vw_best"], "loss"),
        ),
        (
            "The default, in `simulate`",
            "Vowpal Wabbit's SquareCB, in its native loop",
            speed("simulate, Auto", "VW"),
        ),
        (
            "The default, called from Python with dicts and ten actions with features",
            "gittins",
            speed("Dicts, Auto against gittins", "gittins", "given once"),
        ),
        (
            "The `Ridge` oracle, in `simulate`",
            "Vowpal Wabbit's SquareCB, in its native loop",
            speed("simulate, Ridge", "VW"),
        ),
        (
            "The `SGD` oracle, in `simulate`",
            "Vowpal Wabbit's SquareCB, in its native loop",
            speed("simulate, SGD", "VW"),
        ),
        (
            "`LinUCB`, called from Python one round at a time",
            "MABWiser's LinUCB",
            speed("choose + learn, LinUCB", "MABWiser"),
        ),
    ]


def refreshed(tables: dict[str, Table]) -> str:
    """The README's text, with the rows under `HEADER` written anew."""
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows(tables))
    before, after = README.read_text("utf-8").split(HEADER)
    return before + HEADER + body + re.sub(r"\A(\|.*\n)*", "", after)
