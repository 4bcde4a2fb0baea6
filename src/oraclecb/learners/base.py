"""What the constructors of all learners share."""

from typing import Any

import numpy as np

from oraclecb import _core
from oraclecb._settings import Configured, Setting, integer, number


class Learner(_core.Learner, Configured):
    """The base of all learners.

    Each takes `seed` (an integer, or None for a fresh random stream) and `bounds` (the lowest and
    highest outcome that can occur) by keyword.
    """

    seed = Setting[int | None]()
    bounds = Setting[tuple[float, float]]()

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **settings: Any) -> None:
        """Build the compiled learner over an oracle."""
        raise NotImplementedError

    def _keep(self, settings: dict[str, Any]) -> None:
        """The last step of construction."""
        self._settings = settings
        if settings["seed"] is not None:
            self._seed(settings["seed"])


def common_settings(seed: object, bounds: Any) -> dict[str, Any]:
    """The checked `seed` and `bounds`."""
    if not isinstance(bounds, tuple | list | np.ndarray) or len(bounds) != 2:
        raise TypeError(f"bounds must be a pair (low, high), not {bounds!r}")
    low, high = (number("bounds", end, -1e100, 1e100) + 0.0 for end in bounds)
    if not low < high:
        raise ValueError(f"bounds must be (low, high) with low < high, not {bounds!r}")
    return {
        "seed": None if seed is None else integer("seed", seed, 0, 2**64 - 1),
        "bounds": (low, high),
    }
