"""A table with a column of labels, as contexts and the positions of the right actions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb._contexts import FeatureTable
from oraclecb._plain import is_missing
from oraclecb.logs._columns import key
from oraclecb.logs._read import read_table
from oraclecb.logs._table import as_list, listed


def read_labelled(
    path: str, label: str, features: list[str] | None, ignore: list[str] | None
) -> tuple[FeatureTable | NDArray[Any], NDArray[np.int64]]:
    """The contexts, and the position of each row's label among the distinct ones."""
    table = read_table(path)

    def find(name: str) -> str:
        alike = [each for each in table.columns if key(each) == key(name)]
        if name not in alike and len(alike) != 1:
            raise ValueError(f"{path} has no column {name!r}, only {listed(table.columns)}")
        return name if name in alike else str(alike[0])

    label = find(label)
    labels = _positions(table.columns[label], f"{path}: the column {label!r}")
    left_out = {label, *map(find, ignore or ())}
    names = map(find, features) if features else table.columns
    columns = {name: table.columns[name] for name in names if name not in left_out}
    return as_matrix(FeatureTable(columns, len(table))), labels


def as_matrix(table: FeatureTable) -> FeatureTable | NDArray[Any]:
    """A matrix if the table can be one, since trees take nothing else."""
    columns = list(table.columns.values())
    if columns and all(
        isinstance(each, np.ndarray) and np.isfinite(each).all() for each in columns
    ):
        return np.column_stack(columns).astype(np.float64)
    return table


def _positions(column: Any, place: str) -> NDArray[np.int64]:
    values = as_list(column)
    for row, value in enumerate(values, 1):
        if value is None or is_missing(value):
            raise ValueError(f"{place} has no label in data row {row}")
        if isinstance(value, list | dict):
            raise ValueError(f"{place} has several values in data row {row}")
    position_of = {value: at for at, value in enumerate(sorted(set(values), key=str))}
    if len(position_of) < 2:
        raise ValueError(f"{place} needs at least two different labels")
    if len(position_of) > max(len(values) // 2, 100):
        raise ValueError(f"{place} has {len(position_of):,} different values: too many for classes")
    return np.array([position_of[value] for value in values], np.int64)
