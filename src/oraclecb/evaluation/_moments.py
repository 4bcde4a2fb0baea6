"""The sums over a log that estimates are made from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.evaluation._cross_fit import Piece
from oraclecb.evaluation._groups import GroupSums, Membership

# In standard errors: how far the mean ratio may fall short of 1 by chance.
_CHANCE_SHORTFALL = 4


@dataclass(frozen=True)
class Moments:
    """What estimates need of a log; csrc/kernels/estimates.hpp has the fields. Parts add up."""

    weight: float
    term: float
    ratio: float
    weight_squared: float
    weight_by_term: float
    weight_by_ratio: float
    term_squared: float
    ratio_squared: float
    ratio_by_term: float
    absolute_ratio: float
    residual: float
    residual_squared: float
    total_variation: float
    events: int
    # By action, where all events have the same: the policy's summed probability; 0 if unplayed.
    mass: NDArray[np.float64]
    plays: NDArray[np.float64]
    largest_ratio: float
    least_residual: float
    largest_residual: float
    largest_inverse: float
    largest_share: float
    largest_unplayed: float
    groups: GroupSums | None

    def __add__(self, other: Self) -> "Moments":
        if (self.groups is None) != (other.groups is None):
            raise ValueError("some parts of the log have a group, and others have none")
        return Moments(
            **_core.merge_moments(vars(self), vars(other)),
            events=self.events + other.events,
            mass=self.mass + other.mass,
            plays=self.plays + other.plays,
            groups=self.groups and other.groups and self.groups.merged(other.groups),
        )

    def without_ratios(self) -> "Moments":
        """For a log with no probabilities, whose ratios meant nothing."""
        squared = self.weight_squared
        return replace(self, ratio=self.weight, weight_by_ratio=squared, ratio_squared=squared)

    @property
    def ess(self) -> float:
        """Kish's effective sample size of the weighted ratios."""
        return self.ratio**2 / self.ratio_squared if self.ratio_squared > 0 else 0.0

    @property
    def shortfall(self) -> tuple[float, float]:
        """How far the ratios' mean lies below 1, where it belongs, and its standard error."""
        mean = self.ratio / self.weight
        squares = (
            self.ratio_squared - 2 * mean * self.weight_by_ratio + mean**2 * self.weight_squared
        )
        by_group = self.groups.norm(-mean, 1, 0) if self.groups else 0
        return 1 - mean, max(_root(squares), by_group) / self.weight

    @property
    def unsupported(self) -> float:
        """The share of the policy's choices that the logger seems never to make."""
        if self.ratio == 0:
            return 1.0
        never_played = float(self.mass[self.plays == 0].sum()) / self.weight
        shortfall, error = self.shortfall
        if shortfall > _CHANCE_SHORTFALL * error + 1e-5:
            return min(max(never_played, shortfall + 2 * error), 1.0)
        return never_played

    @property
    def residual_moments(self) -> tuple[float, float]:
        """The mean and deviation of the residuals that the ratios pick out."""
        total = self.absolute_ratio or 1
        return self.residual / total, _root(
            self.residual_squared / total - (self.residual / total) ** 2
        )

    @property
    def heaviest_possible(self) -> float:
        """The weighted ratio of the policy's likeliest action, were it the logger's rarest."""
        return max(self.largest_inverse * self.largest_share, self.largest_unplayed)

    @property
    def heaviest_unseen(self) -> float:
        """That ratio if some row's unplayed actions prove one above all those seen, or else 0."""
        return self.heaviest_possible if self.largest_unplayed > self.largest_ratio else 0.0

    def errors(self, slope: float = 0.0, offset: float | None = None) -> tuple[float, float]:
        """The root sum of squares of term - slope * ratio - offset, over events and over groups.

        By default the offset is the mean. Without groups the second is 0.
        """
        if offset is None:
            offset = (self.term - slope * self.ratio) / self.weight
        squares = self.term_squared - 2 * slope * self.ratio_by_term + slope**2 * self.ratio_squared
        squares -= 2 * offset * (self.weight_by_term - slope * self.weight_by_ratio)
        by_group = self.groups.norm(-offset, -slope, 1) if self.groups else 0
        return _root(squares + offset**2 * self.weight_squared), by_group


class Tally(dict[str, Moments]):
    """The moments of some methods, summed over the pieces of a log."""

    def __init__(self, methods: Sequence[str]) -> None:
        self.methods = methods

    @property
    def modelled(self) -> bool:
        """Whether a method needs predicted outcomes."""
        return "dr" in self.methods or "dm" in self.methods

    @property
    def any(self) -> Moments:
        """For the ratios, which all methods share."""
        return self[self.methods[0]]

    def add(
        self,
        piece: Piece,
        policy: NDArray[Any],
        other: NDArray[Any] | None = None,
        less_logger: bool = False,
    ) -> None:
        """Count in (n, N) probabilities, less `other` or the logger."""
        kind_of = {method: method.removeprefix("sn") for method in self.methods}
        found = {
            kind: _moments_of(piece, policy, kind, other, less_logger)
            for kind in dict.fromkeys(kind_of.values())
        }
        self.merge({method: found[kind] for method, kind in kind_of.items()})

    def merge(self, more: Mapping[str, Moments]) -> None:
        for method, moments in more.items():
            self[method] = self[method] + moments if method in self else moments


def _moments_of(
    piece: Piece, policy: NDArray[Any], method: str, other: NDArray[Any] | None, less_logger: bool
) -> Moments:
    at, log, groups, model, _, counts = piece
    moments, mass, plays, events = log._answers.moments(
        policy,
        None if method == "ips" else model,
        other,
        less_logger,
        method == "dm",
        at.start,
        groups is not None,
        counts,
    )
    # A position means nothing where each event has its own actions.
    # Nor does a cell of an interval that chance left unplayed.
    if isinstance(log._batch.actions, _core.ActionSets) or log._batch.actions.interval:
        mass = plays = np.zeros(0)
    sums = None
    if groups is not None and events is not None:
        sums = groups.sums(log.weight, 1 if log.probability is None else events[0], events[1])
    result = Moments(**moments, events=len(log), mass=mass, plays=plays, groups=sums)
    return result if log.probability is not None else result.without_ratios()


def moments_of_terms(
    chosen: Any,
    probability: Any,
    residual: Any,
    base: Any,
    weight: Any,
    groups: Membership | None,
    counts: bool = False,
) -> Moments:
    """Of the terms base + chosen / probability * residual. Each is (n,) or one number."""
    moments = _core.moments_of_terms(chosen, probability, residual, base, weight, counts)
    sums = groups and groups.sums(weight, ratio := chosen / probability, base + ratio * residual)
    return Moments(**moments, events=len(weight), mass=np.zeros(0), plays=np.zeros(0), groups=sums)


def _root(square: float) -> float:
    """Rounding can leave a sum of squares just below 0."""
    return math.sqrt(max(square, 0))
