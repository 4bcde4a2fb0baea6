"""What policy classes have in common."""

from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._configured import Configured
from oraclecb.data.actions import ActionsLike

Policy: TypeAlias = Callable[[Any], Any]
ErmOracle: TypeAlias = Callable[[Any, NDArray[np.float64]], Policy]


class PolicyClass(Configured):
    """A set of policies. A policy maps n contexts to the positions of n actions.

    Only a `FiniteClass` can be listed. Any other class is searched by a built-in ERM oracle.
    """

    _actions: _core.Actions

    def _build(self, kind: str, actions: ActionsLike, **settings: Any) -> None:
        """Become the native class of this name, with these checked numbers and arrays."""
        self._kind, self._actions = kind, policy_actions(actions)
        self._settings = {"actions": self.actions, **settings}

    def _native_settings(self) -> dict[str, Any]:
        return {**self._settings, "actions": len(self._actions)}

    def _engine(self) -> Any:
        """What one learner searches. Its subscripts turn the engine's handles into policies."""
        return _core.NativeErm(self._kind, self._native_settings(), self._policy_of)

    def _policy_of(self, engine: Any, handle: int) -> Policy:
        """A policy that no longer depends on the engine that found it."""
        return self._policy(engine.describe(handle))

    def _policy(self, numbers: list[float]) -> Policy:
        """The policy that the native oracle describes with these numbers."""
        raise NotImplementedError

    @property
    def actions(self) -> ActionsLike:
        """The count N or the N ids of the actions."""
        return self._actions.given()

    def __call__(self, contexts: Any, costs: ArrayLike) -> Any:
        """A policy of least total cost in n contexts. `costs` is (n, N), of any sign."""
        engine = self._engine()
        return engine[engine.best(contexts, costs)]

    def _least_cost(self, contexts: Any, costs: NDArray[Any]) -> float:
        return least_cost(self, contexts, costs)

    def _state(self) -> _core.State:
        return _core.State({"version": 1})

    def _restore(self, state: _core.State) -> None:
        if state.to_dict() != {"version": 1}:
            raise ValueError("a policy class has no state")

    def __deepcopy__(self, memo: object) -> Self:
        return self


def least_cost(oracle: ErmOracle, contexts: Any, costs: NDArray[Any]) -> float:
    """The total cost of the policy that an ERM oracle finds."""
    rows, actions = costs.shape
    policy = oracle(contexts, costs)
    chosen = _core.to_codes(policy(contexts), "the result of a policy", (rows,), actions)
    return float(costs[np.arange(rows), chosen].sum(dtype=np.float64))


def policy_actions(actions: ActionsLike) -> _core.Actions:
    """The checked actions of a policy class, or of a learner over one."""
    offered = _core.Actions(actions)
    if not 2 <= len(offered) <= _core.MOST_POLICY_ACTIONS:
        most = _core.MOST_POLICY_ACTIONS
        raise ValueError(f"actions: policies choose among 2 to {most:,}, not {len(offered):,}")
    return offered


def agreed_actions(actions: ActionsLike | None, oracle: object) -> _core.Actions:
    """The actions of a learner over an ERM oracle. A class over a count takes any ids."""
    own = oracle._actions if isinstance(oracle, PolicyClass) else None
    if actions is None:
        if own is None:
            raise ValueError("actions must be given when the oracle is not a policy class")
        return own
    offered = policy_actions(actions)
    if own is not None and (
        len(own) != len(offered) or not (isinstance(own.ids, range) or own.ids == offered.ids)
    ):
        raise ValueError(f"actions must be those of the policy class, {own.given()!r}")
    return offered
