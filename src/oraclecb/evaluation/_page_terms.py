"""The terms of off-policy estimates for pages. docs/algorithms.md has the formulas.

They are worked out in gains: how much better than the worst an outcome is.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.data.ranking_log import RankingLog

Floats = NDArray[np.float64]
# A policy's (n, k, N) probabilities for some rows; see SlotSource for the flag.
Shares = Callable[[slice, bool], Floats]

_CELLS_AT_ONCE = 1 << 21
# The prior deviation of one slot's examination over that of the slot above.
_RATIO_DEVIATION = 0.4
_LEAST_PROBABILITY = 1e-100


class Terms(NamedTuple):
    """Each is (n, k), or (n, 1) for whole pages. The ratios and the terms are unbiased."""

    ratio: Floats
    term: Floats


class Pages:
    """A run of pages, with a model: each action's (n, N) gain, times (k,) effects of the slots."""

    def __init__(
        self, log: RankingLog, gain: Floats, answered_share: Floats, worth: Floats, effects: Floats
    ) -> None:
        self._log, self._worth, self.whole = log, worth, log._slots.whole
        self._known, self._exists = log.index >= 0, log.index != _core.NO_SLOT
        self._index, self._logged = np.maximum(log.index, 0), log._slots.probability
        self._effects = effects * self._exists
        if self.whole:
            self._effects = self._effects / self._effects.sum(axis=1, keepdims=True)
        self._shown = np.take_along_axis(worth, self._index, axis=1) * self._known
        self._predicted = self._total(self._effects * self._shown)
        answered = ~np.isnan(gain)
        self.residual = np.where(answered, gain - self._predicted, 0)
        # The outcomes that were logged stand in for the missing.
        self._scale = answered / answered_share
        self._mean_gain = self._mean(np.where(answered, gain, 0) * self._scale)
        self._gain = np.where(answered, gain, self._mean_gain)

    def _total(self, by_slot: Floats) -> Floats:
        return by_slot.sum(axis=1, keepdims=True) if self.whole else by_slot

    def _mean(self, values: Floats) -> Any:
        return self._log.weight @ values / (self._log.weight.sum() or 1)

    def _runs(self) -> Iterator[slice]:
        step = _CELLS_AT_ONCE // (self._index.shape[1] * self._worth.shape[1]) + 1
        return (slice(start, start + step) for start in range(0, len(self._index), step))

    def _modelled(self, at: slice, shares: Floats) -> Floats:
        return self._total(self._effects[at] * np.einsum("nka,na->nk", shares, self._worth[at]))

    def _of_shown(self, at: slice, shares: Floats) -> Floats:
        own = np.take_along_axis(shares, self._index[at, :, None], axis=2)[..., 0]
        return own * self._known[at]

    def _each(self, find: Callable[[slice], tuple[Floats, ...]]) -> list[Floats]:
        return [np.concatenate(parts) for parts in zip(*map(find, self._runs()), strict=True)]

    def probability(self, click_model: str) -> Floats:
        """The logger's chance of what each ratio divides by."""
        if click_model != "cascade":
            return self._logged.min(axis=1, keepdims=True) if self.whole else self._logged
        joint: Floats = np.maximum(self._logged.cumprod(axis=1), _LEAST_PROBABILITY)
        return joint[:, -1:] if self.whole else joint

    def logger(self) -> Terms:
        """Those of the policy that made the log."""
        exists = 1 if self.whole else self._exists
        expected = self._mean_gain * exists
        return Terms(self._scale, expected + self._scale * (self._gain - expected) * exists)

    def direct(self, shares: Shares) -> Floats:
        """The model's own estimate."""
        return self._each(lambda at: (self._modelled(at, shares(at, False)),))[0]

    def cascade(self, shares: Shares) -> Terms:
        """A slot's outcome depends on its own action and those above; a page's, on all."""
        [own] = self._each(lambda at: (self._of_shown(at, shares(at, True)),))
        ratio = np.where(self._exists, own / self._logged, 1).cumprod(axis=1)
        ratio = (ratio[:, -1:] if self.whole else ratio) * self._scale
        return Terms(ratio, self.direct(shares) + ratio * self.residual)

    def additive(self, shares: Shares) -> Terms:
        """A page's outcome is a sum of its slots' own effects (the pseudo-inverse estimator)."""

        def find(at: slice) -> tuple[Floats, Floats]:
            own = shares(at, False)
            used = self._moved_down(at, own).sum(axis=1)
            excess = (self._of_shown(at, own) / self._logged[at] + used - 1) * self._known[at]
            return 1 + excess.sum(axis=1, keepdims=True), self._modelled(at, own)

        ratio, modelled = self._each(find)
        return Terms(ratio, modelled + ratio * self.residual)

    def _moved_down(self, at: slice, shares: Floats) -> Floats:
        """(n, s, t): the chance that the policy puts slot s's logged action in a later slot t."""
        slots, known = shares.shape[1], self._known[at]
        index = np.broadcast_to(self._index[at, None, :], (len(shares), slots, slots))
        moved = np.take_along_axis(shares, index, axis=2).transpose(0, 2, 1)
        return np.triu(moved, 1) * (known[:, :, None] & known[:, None, :])

    def position(self, shares: Shares) -> Terms:
        """A slot's gain is its action's worth, times the chance that the slot is examined.

        The logger cannot show an action that it has shown further up. That action's own outcome
        stands in, scaled by the two slots' examination.
        """
        steps, influence = self._examination_steps()
        examination = np.append(1, steps).cumprod()
        shift = np.triu(examination / examination[:, None], 1)
        observed = self._predicted + self._scale * self.residual

        def find(at: slice) -> tuple[Floats, ...]:
            own = shares(at, False)
            ratio = self._of_shown(at, own) / self._logged[at] * self._scale[at]
            moved = self._moved_down(at, own)
            carried = moved * shift * observed[at, :, None]
            replaced = np.einsum("nst,ns->nt", moved, self._shown[at]) * self._effects[at]
            term = self._modelled(at, own) + ratio * self.residual[at]
            # What passes from each slot, or one above, to a slot below it.
            passing = (carried.sum(axis=2) - carried.sum(axis=1)).cumsum(axis=1)[:, :-1]
            ratio += np.einsum("nst,ns->nt", moved, self._scale[at])
            return ratio, term + carried.sum(axis=1) - replaced, passing

        ratio, term, passing = self._each(find)
        # The delta method: the error of the examination chances enters each page's terms.
        spread = influence @ (self._mean(passing) / steps) / self._index.shape[1]
        return Terms(ratio, term + spread[:, None])

    def _examination_steps(self) -> tuple[Floats, Floats]:
        """Each slot's examination over that of the one above, and each page's influence on it.

        Both slots give an unbiased estimate of the summed gain of the actions that the lower could
        have had. Where those are noisy, the model's own ratio counts for more.
        """

        def find(at: slice) -> tuple[Floats, Floats]:
            part = self._log[at]
            available, index = part._available(), self._index[at, :, None]
            is_shown = (index == np.arange(part._batch.width)) & self._known[at, :, None]
            left = ~np.logical_or.accumulate(is_shown, axis=1)[:, :-1]
            both = True if available is None else available[:, :-1] & available[:, 1:]
            both = np.broadcast_to(both & self._known[at, 1:, None], left.shape)
            both = both & self._known[at, :-1, None]
            rest = np.einsum("nka,na->nk", left & both, self._worth[at])
            effects, logged = self._effects[at], self._logged[at]
            residual = self._scale[at] * self.residual[at]
            upper = residual[:, :-1] * (1 / logged[:, :-1] - 1) * (is_shown[:, :-1] & both).any(2)
            lower = residual[:, 1:] / logged[:, 1:] * (is_shown[:, 1:] & both).any(2)
            return effects[:, :-1] * rest + upper, effects[:, 1:] * rest + lower

        upper, lower = self._each(find)
        effects = self._effects.max(axis=0)
        prior = np.where(effects[1:] > 0, effects[1:], 1) / np.where(effects > 0, effects, 1)[:-1]
        total = np.where(self._mean(upper) > 0, self._mean(upper), np.inf)
        found = np.where(total < np.inf, self._mean(lower) / total, prior)
        influence = (lower - np.clip(found, 0, 1 / _RATIO_DEVIATION) * upper) / total
        influence -= self._mean(influence)
        weight = self._log.weight
        variance = weight**2 @ influence**2 / (weight.sum() or 1) ** 2
        trust = _RATIO_DEVIATION**2 / (_RATIO_DEVIATION**2 + variance)
        steps = np.maximum(prior + trust * (found - prior), 0.01)
        return steps, influence * np.sqrt(trust)
