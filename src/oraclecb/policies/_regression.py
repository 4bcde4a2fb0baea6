"""Policies from ridge regression."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb._configured import Setting
from oraclecb._settings import number
from oraclecb.data.actions import ActionsLike
from oraclecb.policies._base import PolicyClass


class RegressionPolicy:
    """Takes the first available action with the least predicted cost."""

    def __init__(self, policies: "Regression", handle: int, state: Any) -> None:
        self._policies, self._handle, self._engine = policies, handle, policies._engine()
        self._engine._restore(state, handle)

    def __call__(self, contexts: Any, mask: ArrayLike | None = None) -> NDArray[np.int64]:
        """The position of its action in each of n contexts: (n,). `mask` is (N,) or (n, N)."""
        actions: NDArray[np.int64] = self._engine.act(self._handle, contexts, mask)
        return actions

    def __reduce__(self) -> tuple[Any, ...]:
        return RegressionPolicy, (self._policies, self._handle, self._engine._state())

    def __repr__(self) -> str:
        return f"<policy of {self._policies!r}>"


class Regression(PolicyClass):
    """An approximate ERM oracle: a ridge regression on each action's costs.

    Its policy takes the available action with the least predicted cost. Contexts are raw vectors,
    integers, dicts, frames or sparse rows, and are standardised. For m contexts with d columns, a
    learner's refit costs O(m d^2) once, and then O(m d N) a call.

    Args:
        actions: A count or a list of ids.
        penalty: The ridge penalty on the squared weights of the standardised features.
    """

    penalty = Setting[float]()

    def __init__(self, actions: ActionsLike, penalty: float = 4.0) -> None:
        self._build("regression", actions, penalty=number("penalty", penalty, 1e-6, 1e12))

    def _policy_of(self, engine: Any, handle: int) -> RegressionPolicy:
        return RegressionPolicy(self, handle, engine._state())
