"""The oracle over a finite class of loss predictors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._arrays import checked, from_blocks, to_blocks
from oraclecb._settings import integer
from oraclecb.oracles._base import Oracle


class ExponentialWeights(_core.FiniteOracle, Oracle):
    """Vovk's aggregating algorithm over G loss predictors.

    Its total square loss is within ln(G) / 2 of the best predictor's on any sequence, which gives
    `SquareCB(gamma="theory", horizon=n)` its regret bound. Actions are the integers below N, and
    predictions are losses scaled to [0, 1]. A round costs O(G N). Give exactly one of:

    Args:
        table: (contexts, G, N); `table[c, g, a]` is predictor g's loss for action a in the integer
            context c.
        weights: (G, N, features); the loss is `weights[g, a] @ context`, clipped to [0, 1].
        function: Takes a context and returns (G, N) losses, which must be the same each time. With
            it, pass `size` = G and `actions` = N.
    """

    def __init__(
        self,
        table: ArrayLike | None = None,
        *,
        weights: ArrayLike | None = None,
        function: Callable[[Any], ArrayLike] | None = None,
        size: int | None = None,
        actions: int | None = None,
    ) -> None:
        if isinstance(table, _Predictors):
            predictors = table
        elif sum(source is not None for source in (table, weights, function)) != 1:
            raise TypeError("give exactly one of table, weights and function")
        elif function is not None:
            if not callable(function):
                raise TypeError(f"function must be callable, not {function!r}")
            shape = integer("size", size, 1, 2**31), integer("actions", actions, 1, 2**31)
            predictors = _Predictors(partial(_ask, function, shape), *shape)
        elif weights is not None:
            array = checked("weights", weights, ("predictors", "actions", "features"))
            predictors = _Predictors(to_blocks(array), *array.shape[:2])
        else:
            array = checked("table", table, ("contexts", "predictors", "actions"), 0, 1)
            by_action = np.array(array.swapaxes(1, 2), np.float64, order="C")
            predictors = _Predictors(by_action, *array.shape[1:])
        self._settings = {"table": predictors}
        self._over(predictors.source, predictors.size, predictors.actions)

    @property
    def size(self) -> int:
        """G, the number of predictors."""
        return int(self._settings["table"].size)

    def _stored_settings(self) -> dict[str, Any]:
        source = self._settings["table"].source
        if callable(source):
            function, (size, actions) = source.args
            return {"function": function, "size": size, "actions": actions}
        if source.ndim == 3:
            return {"table": source.swapaxes(1, 2)}
        return {"weights": from_blocks(source, self.size)}

    def __copy__(self) -> Oracle:
        twin = self._untrained()
        twin._restore(self._state())
        return twin

    def __deepcopy__(self, memo: object) -> Oracle:
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<ExponentialWeights over {self.size:,} predictors>"


class _Predictors:
    """Checked predictors in the engine's layout, which copies of an oracle share."""

    def __init__(self, source: Any, size: int, actions: int) -> None:
        self.source, self.size, self.actions = source, size, actions


def _ask(function: Callable[[Any], Any], shape: tuple[int, int], context: Any) -> NDArray[Any]:
    predictions = checked("the result of function", function(context), shape)
    return np.ascontiguousarray(predictions.T, np.float64).clip(0, 1)
