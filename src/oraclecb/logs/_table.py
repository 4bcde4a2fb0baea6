"""What the readers of CSV, Parquet and JSON Lines have in common."""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from oraclecb._contexts import FeatureTable

# Where `Log.write` keeps what belongs to the whole log.
HEADER_KEY = "_oraclecb"
FIRST_PIECE_EVENTS = 2048
_PIECE_CELLS = 1 << 17


class Table(ABC):
    """A file of named columns, which can be read any number of times."""

    names: list[str]
    nested: Collection[str] = ()  # the columns that hold lists or dicts
    header: Any = None
    hollow_line: int | None = None  # of the first row, among filled ones, with only empty cells

    @abstractmethod
    def rows(
        self, names: Sequence[str], numeric: Collection[str], ids: Collection[str]
    ) -> Iterator[Sequence[Any]]:
        """These columns' values, row by row, given those meant to hold numbers and ids."""

    @abstractmethod
    def locate(self, row: int, name: str) -> tuple[str, Any]:
        """Where a row is, in words, and its value in this column as the file has it."""

    def complaint(self, row: int, name: str, wanted: str) -> ValueError:
        """The error for a cell that is not what it should be."""
        place, value = self.locate(row, name)
        found = "is empty" if value in (None, "") else f"holds {value!r:.80}"
        return ValueError(f"{place}: the column {name!r} {found}, but must hold {wanted}")

    def placed(self, error: Exception, start: int) -> ValueError:
        """An error about "(row 3)" of the piece from `start`, as one about a place in the file."""
        found = re.search(r" \(row (\d+)\)", str(error))
        if found is None:
            return ValueError(str(error))
        place, _ = self.locate(start + int(found[1]), self.names[0])
        return ValueError(f"{place}: {str(error).replace(found[0], '', 1)}")

    def pieces(
        self,
        names: Sequence[str],
        numeric: Collection[str] = (),
        ids: Collection[str] = (),
        whole: bool = False,
    ) -> Iterator[FeatureTable]:
        """These columns, some rows at a time or all at once. A table without rows has none."""
        rows = self.rows(names, numeric, ids)
        size = max(FIRST_PIECE_EVENTS, _PIECE_CELLS // (len(names) + 4))
        runs = iter(lambda: list(itertools.islice(rows, size)), [])
        pieces = (_by_column(names, run) for run in runs)
        if not whole:
            yield from pieces
        elif parts := list(pieces):
            columns = {name: _joined([part.columns[name] for part in parts]) for name in names}
            yield FeatureTable(columns, sum(map(len, parts)))


def _by_column(names: Sequence[str], rows: list[Sequence[Any]]) -> FeatureTable:
    columns = map(_compact, zip(*rows, strict=True))
    return FeatureTable(dict(zip(names, columns, strict=False)), len(rows))


def _compact(values: Sequence[Any]) -> Any:
    """An array where that changes no value, or else a list."""
    types = set(map(type, values))
    if types == {int} and -(2**63) <= min(values) <= max(values) < 2**63:
        return np.array(values, np.int64)
    return np.array(values, np.float64) if types - {type(None)} == {float} else list(values)


def _joined(parts: list[Any]) -> Any:
    if all(isinstance(part, np.ndarray) and part.dtype == parts[0].dtype for part in parts):
        return np.concatenate(parts)
    return [value for part in parts for value in as_list(part)]


def as_list(column: Any) -> list[Any]:
    """A column's values as Python's own types."""
    values: list[Any] = column.tolist() if isinstance(column, np.ndarray) else column
    return values


def listed(names: Iterable[str]) -> str:
    """Column names for a message."""
    shown = [f"{name!r:.60}" for name in names]
    return ", ".join(shown[:20]) + (", ..." if shown[20:] else "")
