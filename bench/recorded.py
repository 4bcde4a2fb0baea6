"""The measured tables. docs/benchmark-tables.md both shows them and stores them."""

import ast
import re
import shlex
from dataclasses import dataclass
from itertools import groupby, zip_longest
from pathlib import Path

BENCH = Path(__file__).parent
PAGE = BENCH.parent / "docs" / "benchmark-tables.md"
HEAD = """\
# Benchmark tables

This page holds every measured table, grouped by the script in `bench/` that prints it.
[Benchmarks](benchmarks.md) explains the methods, and charts the main results. The page is
generated: the command under a table measures it again and rewrites it here.

A column such as "vs VW" is the peer's time divided by oraclecb's, so above 1x oraclecb is faster.
"met" and "MISSED" compare a figure with the target that the project set for itself.
"""
SECTION = re.compile(
    r"^### (?P<name>.+)\n\n(?:\((?P<note>.+)\)\n\n)?(?P<rows>(?:\|.*\n)+)\n"
    r"`python bench/refresh.py (?P<command>.+)`, on (?P<machine>.+)\.$",
    re.MULTILINE,
)
# A title with an optional note in brackets, a header whose first cell is empty, and some rows.
PRINTED = re.compile(r"^(?P<name>\S.*?)(?: \((?P<note>[^(]*)\))?\n(?P<rows>  .+(?:\n.+)+)", re.M)


@dataclass(frozen=True)
class Table:
    """Rows of text. The first row is the header, and each other starts with its label."""

    name: str
    note: str | None
    rows: list[list[str]]
    command: str  # the arguments of refresh.py
    machine: str

    @property
    def script(self) -> str:
        return next(word for word in shlex.split(self.command) if word.endswith(".py"))

    def column(self, heading: str) -> dict[str, float]:
        """The number that starts each cell, by row label. Cells without one are left out."""
        if heading not in self.rows[0]:
            raise KeyError(f"the table {self.name!r} has no column {heading!r}")
        at = self.rows[0].index(heading)
        numbers = {row[0]: re.match(r"[-+]?\d[\d,.]*", row[at]) for row in self.rows[1:]}
        return {label: float(x[0].replace(",", "")) for label, x in numbers.items() if x}


def printed_tables(output: str, command: str, machine: str) -> list[Table]:
    """The tables that `ratios.aligned` laid out in a benchmark's output."""
    return [
        Table(found["name"], found["note"], _cells(found["rows"].split("\n")), command, machine)
        for found in PRINTED.finditer(output)
    ]


def load() -> dict[str, Table]:
    tables = {}
    for found in SECTION.finditer(PAGE.read_text("utf-8")):
        lines = found["rows"].splitlines()
        header, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        tables[found["name"]] = Table(**found.groupdict() | {"rows": [header, *body]})
    return tables


def as_page(tables: dict[str, Table]) -> str:
    parts = [HEAD]
    by_script = sorted(tables.values(), key=lambda table: table.script)
    for script, own in groupby(by_script, lambda table: table.script):
        summary = ast.get_docstring(ast.parse((BENCH / script).read_text("utf-8"))).split("\n")[0]
        parts += [f"## {script}\n", f"{summary}\n", *map(_section, own)]
    return "\n".join(parts)


def _cells(lines: list[str]) -> list[list[str]]:
    """Columns are parted where two spaces run down through all the lines."""
    places = zip_longest(*lines, fillvalue=" ")
    used = "".join(" " if set(characters) == {" "} else "x" for characters in places)
    spans = [column.span() for column in re.finditer(r"x(?: ?x)*", used)]
    return [[line[start:end].strip() for start, end in spans] for line in lines]


def _section(table: Table) -> str:
    header, *body = (f"| {' | '.join(row)} |\n" for row in table.rows)
    rule = "|---|" + "---:|" * (len(table.rows[0]) - 1) + "\n"
    note = f"({table.note})\n\n" if table.note else ""
    source = f"`python bench/refresh.py {table.command}`, on {table.machine}.\n"
    return f"### {table.name}\n\n{note}{header}{rule}{''.join(body)}\n{source}"
