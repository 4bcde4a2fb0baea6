"""Classes whose policies can be listed."""

import operator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb.data.actions import ActionsLike
from oraclecb.policies._base import PolicyClass


class FiniteClass(_core.FiniteClass, PolicyClass):
    """A class that can be listed: it has a length, and `policies[f]` is policy f."""

    def _build(self, kind: str, actions: ActionsLike, **settings: Any) -> None:
        super()._build(kind, actions, **settings)
        self._assemble(kind, self._native_settings())

    def _engine(self) -> Self:
        return self

    def __getitem__(self, index: int) -> "Member":
        return Member(self, range(len(self))[operator.index(index)])

    def __call__(self, contexts: Any, costs: ArrayLike) -> "Member":
        """The first policy of least total cost in n contexts. `costs` is (n, N), of any sign."""
        return self[self._best(contexts, costs)]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} policies, {len(self._actions)} actions>"


class Member:
    """One policy of the finite class `policies`. `int()` and subscripts read it as its `index`."""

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
