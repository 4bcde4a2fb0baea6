"""Shallow decision trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb._arrays import checked
from oraclecb._configured import Setting
from oraclecb._settings import integer
from oraclecb.data.actions import ActionsLike
from oraclecb.policies._base import PolicyClass


@dataclass(frozen=True)
class Tree:
    """A policy with up to three splits: the root, its low side and its high side.

    A context goes to the high side if its feature exceeds the threshold. A threshold of infinity
    stands for no split. `leaves` are the positions of actions, from low to high.
    """

    features: tuple[int, ...]
    thresholds: tuple[float, ...]
    leaves: tuple[int, ...]

    def __call__(self, contexts: Any) -> NDArray[np.int64]:
        """The position of its action in each of n contexts: (n,)."""
        if len(contexts) == 0 or min(self.thresholds) == np.inf:
            return np.full(len(contexts), self.leaves[0])
        rows = np.asarray(contexts)
        rows = checked("contexts", rows[:, None] if rows.ndim == 1 else rows, ("n", "features"))
        if rows.shape[1] <= max(self.features):
            raise ValueError(f"contexts have too few features for a tree on {self.features}")
        root, low, high = (rows[:, self.features] > np.array(self.thresholds)).T
        actions: NDArray[np.int64] = np.array(self.leaves)[2 * root + np.where(root, high, low)]
        return actions


class Trees(PolicyClass):
    """All decision trees up to `depth` on binned features, as an exact ERM oracle.

    The class is too large to list, so only `EpsilonGreedy` and `ILOVETOCONBANDITS` take it. At
    depth 2, a call on n contexts with d features costs O(d^2 N (n + bins^2)).

    Args:
        actions: A count or a list of ids.
        depth: 0, 1 or 2.
        bins: From 2 to 256. Each call cuts a feature between all its values in the given contexts
            or, if it has more than `bins`, into that many groups of about equal size.
    """

    depth = Setting[int]()
    bins = Setting[int]()

    def __init__(self, actions: ActionsLike, depth: int = 2, *, bins: int = 32) -> None:
        depth, bins = integer("depth", depth, 0, 2), integer("bins", bins, 2, 256)
        self._build("trees", actions, depth=depth, bins=bins)

    def _policy(self, numbers: list[float]) -> Tree:
        features, thresholds, leaves = numbers[:3], numbers[3:6], numbers[6:]
        return Tree(tuple(map(int, features)), tuple(thresholds), tuple(map(int, leaves)))
