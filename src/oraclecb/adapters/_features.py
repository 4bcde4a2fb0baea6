"""Other libraries' rows of features, in the forms that learners take."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_row(value: Any) -> bool:
    """Whether it holds several features, lazily or not."""
    return hasattr(type(value), "__len__") and not isinstance(value, str | bytes)


def named(row: Any) -> dict[Any, Any]:
    """A mapping as a dict, with any hashable key turned into a name."""
    return {key if isinstance(key, str | int) else repr(key): value for key, value in row.items()}


class RowReader:
    """Reads the rows of one source. A model keeps to one kind of row, so the first decides.

    Dense rows are vectors if the first holds only numbers, and are otherwise named by position.
    """

    def __init__(self) -> None:
        self._as_vectors: bool | None = None
        self._total: Any = 0.0
        self._count = 0

    def read(self, row: Any) -> dict[Any, Any] | NDArray[np.float64]:
        """A dense row, a sparse row or a lone value as a vector or a dict."""
        # Asked of the type, since lazy rows pass unknown attributes on to what they wrap.
        if hasattr(type(row), "items"):
            return named(row)
        values = list(row) if is_row(row) else [row]
        if self._as_vectors is None:
            self._as_vectors = _all_numbers(values)
        return self._vector(values) if self._as_vectors else dict(enumerate(values))

    def _vector(self, values: list[Any]) -> NDArray[np.float64]:
        vector = np.array(values, np.float64)
        if self._count and vector.shape != self._total.shape:
            raise ValueError(f"got {len(vector)} features, but earlier rows had {len(self._total)}")
        # A vector cannot say that a value is missing, so the column's mean stands in.
        if np.isnan(vector @ vector):
            vector = np.where(np.isnan(vector), self._total / self._count, vector)
        self._total = self._total + vector
        self._count += 1
        return vector


def _all_numbers(values: Iterable[Any]) -> bool:
    return all(isinstance(value, Real | np.bool_) and value == value for value in values)
