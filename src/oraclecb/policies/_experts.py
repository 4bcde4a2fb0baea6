"""Policies whose advice is computed in Python."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._arrays import checked
from oraclecb._configured import Setting
from oraclecb._settings import flag, integer
from oraclecb.data.actions import ActionsLike
from oraclecb.policies._base import policy_actions
from oraclecb.policies._finite import FiniteClass, Member

_RESULT = "the experts' advice"


class Experts(FiniteClass):
    """Advice from a Python function of one context.

    `EXP4` asks once a decision and keeps the answer with it, so its experts may change over time.
    The other learners ask again about past contexts, and need the same answer each time.

    Args:
        function: Takes a context, and returns the position of each expert's action, as (size,)
            integers.
        size: How many experts there are.
        actions: A count or a list of ids.
        distributions: If True, the function returns each expert's probabilities, (size, N).
            Only `EXP4` takes these.
    """

    distributions = Setting[bool]()

    def __init__(
        self,
        function: Callable[[Any], ArrayLike],
        size: int,
        actions: ActionsLike,
        distributions: bool = False,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be callable, not {function!r}")
        offered, size = policy_actions(actions), integer("size", size, 1, 2**31)
        mixed = flag("distributions", distributions)
        ask = partial(_distributions if mixed else _positions, function, size, len(offered))
        self._as_experts(ask, size, len(offered))
        self._actions = offered
        self._settings = {"function": function, "size": size, "actions": self.actions}
        self._settings["distributions"] = mixed

    def _with(self, expert: Callable[[Any], ArrayLike]) -> "Experts":
        """These experts and one more."""
        if not callable(expert):
            raise TypeError(f"expert must be callable, not {expert!r}")
        function = self._settings["function"]
        first = function if isinstance(function, JoinedExperts) else JoinedExperts(function)
        joined = JoinedExperts(first.function, *first.later, expert)
        return Experts(joined, len(self) + 1, self.actions, self.distributions)

    def _require_positions(self) -> None:
        if self.distributions:
            raise TypeError("experts that give distributions serve only EXP4 and a run's regret")

    def _engine(self) -> Self:
        self._require_positions()
        return self

    def _act(self, policy: int, contexts: Any) -> NDArray[np.int64]:
        self._require_positions()
        return super()._act(policy, contexts)

    def __call__(self, contexts: Any, costs: ArrayLike) -> Member:
        """The first expert of least total cost in n contexts. `costs` is (n, N), of any sign."""
        self._require_positions()
        return super().__call__(contexts, costs)

    def _least_cost(self, contexts: Any, costs: NDArray[Any]) -> float:
        arrays = isinstance(contexts, np.ndarray)
        if arrays and not self.distributions:
            return super()._least_cost(contexts, costs)
        totals = np.zeros(len(self))
        for row, cost in enumerate(costs):
            context = contexts[row]
            if arrays:
                vector = context.astype(float) if context.size else None
                context = int(context) if context.ndim == 0 else vector
            advice = self._held(context)
            totals += advice @ cost if self.distributions else cost[advice]
        return float(totals.min())


class JoinedExperts:
    """The advice of one function for many experts, and then of one function for each later one."""

    def __init__(self, function: Callable[[Any], Any], *later: Callable[[Any], Any]) -> None:
        self.function, self.later = function, later

    def __call__(self, context: Any) -> NDArray[Any]:
        first = np.asarray(self.function(copy.copy(context)))
        later = [expert(copy.copy(context)) for expert in self.later]
        for number, advice in enumerate(later, len(first)):
            if np.shape(advice) != first.shape[1:]:
                raise ValueError(
                    f"{_RESULT} (row {number}) must have the shape {first.shape[1:]}, "
                    f"not {np.shape(advice)}"
                )
        return np.concatenate([first, later])


def _positions(function: Callable[[Any], Any], size: int, actions: int, context: Any) -> Any:
    advice = function(context)
    if np.shape(advice) == (size, actions):
        raise ValueError(f"{_RESULT} has a row for each expert; pass distributions=True")
    return _core.to_codes(advice, _RESULT, (size,), actions)


def _distributions(function: Callable[[Any], Any], size: int, actions: int, context: Any) -> Any:
    advice = checked(_RESULT, function(context), (size, actions), 0, 1)
    totals = advice.sum(axis=1, dtype=np.float64, keepdims=True)
    row = int(np.abs(totals - 1).argmax())
    if abs(totals[row, 0] - 1) > 1e-5:
        raise ValueError(f"{_RESULT} (row {row}) sums to {totals[row, 0]}, not 1")
    return np.ascontiguousarray(advice / totals, np.float64)
