"""The lowest and highest outcome that can occur."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb._settings import number


def checked_bounds(bounds: Any) -> tuple[float, float]:
    """The lowest and highest outcome, as floats."""
    if not isinstance(bounds, tuple | list | np.ndarray) or len(bounds) != 2:
        raise TypeError(f"bounds must be a pair (low, high), not {bounds!r}")
    low, high = (number("bounds", end, -1e100, 1e100) + 0.0 for end in bounds)
    if not low < high:
        raise ValueError(f"bounds must be (low, high) with low < high, not {bounds!r}")
    return low, high


def mirrored(
    outcomes: NDArray[Any], bounds: tuple[float, float] | None, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Rewards as losses, or losses as rewards."""
    if bounds is None:
        return np.asarray(np.negative(outcomes, out=out))
    turned = np.add(bounds[0], np.subtract(bounds[1], outcomes, out=out), out=out)
    return np.asarray(np.minimum(turned, bounds[1], out=out))


def usual_bounds(outcomes: ArrayLike) -> tuple[float, float]:
    """The bounds that these outcomes suggest."""
    low, high = (float(np.min(outcomes)), float(np.max(outcomes))) if np.size(outcomes) else (0, 1)
    for usual in (0.0, 1.0), (-1.0, 0.0):
        if usual[0] <= low and high <= usual[1]:
            return usual
    return (low, high) if low < high else (min(low, 0.0), max(high, 0.0))
