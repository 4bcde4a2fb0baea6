"""Delimited text as a table."""

import contextlib
import csv
import io
import itertools
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from oraclecb.logs import _csv_cells as cells
from oraclecb.logs._csv_cells import COMMAS, NUMBERS, POINTS, Spelling
from oraclecb.logs._csv_layout import find_layout
from oraclecb.logs._duckdb import literal, query, source
from oraclecb.logs._formats import FilePath, head, is_gzipped, open_bytes
from oraclecb.logs._table import Table, listed

_SPACES = literal(" \t\r\n\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}")


class CsvTable(Table):
    """DuckDB splits the records. Each column's type is settled by a pass over all of them."""

    def __init__(self, path: FilePath, delimiters: str, categories: Sequence[str] = ()) -> None:
        self._path, self._categories = path, categories
        self._delimiter, self._skip, self.names = find_layout(head(path), delimiters)
        if absent := [name for name in categories if name not in self.names]:
            raise ValueError(f"it lacks columns that should hold categories: {listed(absent)}")
        self._cell = {name: f"c{at}" for at, name in enumerate(self.names)}
        self._scan = self._complete_scan()

    def _scan_sql(self, strict: bool) -> str:
        # The serial reader, which padding needs, keeps its buffers: its memory grows with the file.
        columns = self._cell.values()
        scan = f"""read_csv({source(self._path)}, auto_detect = false, header = false,
            skip = {self._skip}, delim = {literal(self._delimiter)}, quote = '"', escape = '"',
            columns = {{{", ".join(f"{each}: 'VARCHAR'" for each in columns)}}},
            compression = '{"gzip" if is_gzipped(self._path) else "none"}',
            strict_mode = {strict}, null_padding = {not strict}, parallel = {strict},
            hive_partitioning = false, buffer_size = {1 << 22})"""
        trimmed = ", ".join(f"nullif(trim({each}, {_SPACES}), '') AS {each}" for each in columns)
        is_filled = f"coalesce({', '.join(columns)}) IS NOT NULL"
        return f"(FROM (SELECT {trimmed} FROM {scan}) WHERE {is_filled})"

    def rows(
        self, names: Sequence[str], numeric: Collection[str], ids: Collection[str]
    ) -> Iterator[Sequence[Any]]:
        values = []
        surveyed = self._spellings(names)
        everywhere = Spelling(0)
        for spellings, _ in surveyed.values():
            everywhere |= spellings if spellings in NUMBERS else Spelling(0)
        for name, (spellings, numeric_share) in surveyed.items():
            cell = self._cell[name]
            if name in self._categories:
                values.append(cell)
                continue
            if name in numeric or spellings in NUMBERS:
                self._refuse_ambiguity(name, spellings, everywhere)
            elif name not in ids:
                self._warn_of_near_numbers(name, spellings, numeric_share)
            is_number, is_id = name in numeric, name in ids
            values.append(cells.number(cell) if is_number else cells.typed(cell, spellings, is_id))
        return query(f"SELECT {', '.join(values) or 'NULL'} FROM {self._scan}")

    def _spellings(self, names: Sequence[str]) -> dict[str, tuple[Spelling, float]]:
        """For each column, how its cells are spelt, and what share of them are numbers."""
        if not names:
            return {}
        columns = [self._cell[name] for name in names]
        spelt = ", ".join(f"{cells.spelling(each)} AS {each}" for each in columns)
        totals = ", ".join(
            f"bit_or({each}), avg((nullif({each}, 0) & {NUMBERS.value} > 0)::INT)"
            for each in columns
        )
        [row] = query(f"SELECT {totals} FROM (SELECT {spelt} FROM {self._scan})")
        found = zip(names, row[::2], row[1::2], strict=True)
        return {name: (Spelling(bits or 0), share or 0.0) for name, bits, share in found}

    def _refuse_ambiguity(self, name: str, own: Spelling, everywhere: Spelling) -> None:
        """1,234 is a fraction only where other numbers show that the comma is the decimal mark."""
        has_comma = Spelling.COMMA in own | everywhere
        if own & COMMAS and (own & POINTS or not has_comma):
            doubtful = COMMAS
        elif own & POINTS == Spelling.POINT_OR_GROUP and has_comma:
            doubtful = POINTS
        else:
            return
        wanted = "numbers with the file's one decimal mark, and no mark between thousands"
        raise self.complaint(self._first_row(name, doubtful), name, wanted)

    def _warn_of_near_numbers(self, name: str, spellings: Spelling, numeric_share: float) -> None:
        formatted = Spelling.FORMATTED in spellings and Spelling.TEXT not in spellings
        if formatted or (numeric_share >= 0.75 and Spelling.TEXT in spellings):
            row = self._first_row(name, Spelling.FORMATTED | Spelling.TEXT)
            place, value = self.locate(row, name)
            warnings.warn(
                f"{self._path}: the column {name!r} is read as categories, because {place} holds "
                f"{value!r:.80}, which is not a plain number",
                stacklevel=2,
            )

    def _first_row(self, name: str, among: Spelling) -> int:
        rows = query(f"SELECT {cells.spelling(self._cell[name])} FROM {self._scan}")
        return next(row for row, (found,) in enumerate(rows) if found & among)

    def _complete_scan(self) -> str:
        """A scan that is known to give every row.

        DuckDB may drop rows without a word, as after a quote that is left open, and its line
        numbers leave out the breaks within quotes. So the records are checked and counted here.
        """
        expected = sum(1 for _ in self._records())
        # Only its lenient mode takes lines of spaces and mixed line ends.
        for scan in map(self._scan_sql, (True, False)):
            with contextlib.suppress(ValueError):
                if list(query(f"SELECT count(*) FROM {scan}")) == [(expected,)]:
                    return scan
        raise ValueError("its quotes or line ends are irregular; save it again as CSV")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The rows with their line numbers. Raises at a malformed one."""
        content, line, hollow = open_bytes(self._path), 1, None
        with io.TextIOWrapper(content, "utf-8-sig", "surrogateescape", newline="") as file:
            reader = csv.reader(file, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            try:
                for at, record in enumerate(reader):
                    if "".join(record).strip().encode() and at >= self._skip:
                        if len(record) != len(self.names):
                            counts = f"{len(record)} fields, but the header has {len(self.names)}"
                            raise ValueError(f"line {line} has {counts}")
                        self.hollow_line = hollow
                        yield line, record
                    elif at >= self._skip and max(len(record), 1) == len(self.names):
                        hollow = hollow or line
                    line = reader.line_num + 1
            except UnicodeEncodeError:
                raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None
            except csv.Error as error:
                raise ValueError(f"line {line}: {error}; is a quote left open?") from None

    def locate(self, row: int, name: str) -> tuple[str, Any]:
        line, record = next(itertools.islice(self._records(), row, None))
        return f"line {line}", record[self.names.index(name)].strip()
