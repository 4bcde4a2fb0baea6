"""What policy classes have in common."""

import operator
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._action import ActionsLike

Policy: TypeAlias = Callable[[Any], Any]
ErmOracle: TypeAlias = Callable[[Any, NDArray[np.float64]], Policy]


class PolicyClass:
    """A set of policies. A policy maps n contexts to the positions of n actions."""

    _actions: _core.Actions

    @property
    def actions(self) -> ActionsLike:
        """The count or the ids of the actions."""
        return self._actions.given()

    def __call__(self, contexts: Any, costs: ArrayLike) -> Policy:
        """The first policy of least total cost. `costs` is (n, N), and may be negative."""
        raise NotImplementedError

    def _least_cost(self, contexts: Any, costs: NDArray[Any]) -> float:
        return least_cost(self, contexts, costs)

    def _stored_settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._stored_settings())

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _rebuild(kind: type[PolicyClass], settings: dict[str, Any]) -> PolicyClass:
    return kind(**settings)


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


class FiniteClass(_core.FiniteClass, PolicyClass):
    """A class that can be listed: it has a length, and `policies[f]` is policy f."""

    def __getitem__(self, index: int) -> "Member":
        return Member(self, range(len(self))[operator.index(index)])

    def __call__(self, contexts: Any, costs: ArrayLike) -> "Member":
        return self[self._best(contexts, costs)]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} policies, {len(self._actions)} actions>"


class Member:
    """One policy of a finite class. It also serves as its `index`, in a subscript or `int()`."""

    def __init__(self, policies: FiniteClass, index: int) -> None:
        self.policies, self.index = policies, index

    def __call__(self, contexts: Any) -> NDArray[np.int64]:
        """The position of its action in each of n contexts: (n,)."""
        return self.policies._act(self.index, contexts)

    def __index__(self) -> int:
        return self.index

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Member):
            return self.policies is other.policies and self.index == other.index
        return self.index == other

    def __hash__(self) -> int:
        return hash(self.index)

    def __repr__(self) -> str:
        return f"<policy {self.index}>"
