"""From sums over a log to an estimate and its interval."""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Events too rare to be in the log are allowed for as this many of the most extreme one possible.
_UNSEEN_SHIFT, _UNSEEN_SPREAD = 0.5, 0.5
# In standard errors: how far the mean ratio may fall short of 1 by chance.
_CHANCE_SHORTFALL = 4


@dataclass(frozen=True)
class Estimate:
    """A mean outcome, or a difference of two, in the log's own units.

    Attributes:
        value: The estimate.
        low: The lower end of its interval.
        high: The upper end.
        ess: The effective sample size: how many on-policy events the log is worth.
        method: "dr", "ips", "snips" or "dm".
        level: The interval's nominal coverage.
        events: How many events the log has.
        unsupported: The share of the policy's choices that the log shows no sign of covering.
            The interval allows them any outcome within the bounds.
    """

    value: float
    low: float
    high: float
    ess: float
    method: str
    level: float
    events: int
    unsupported: float

    @property
    def biased(self) -> bool:
        """True for the direct method, whose interval ignores the error of its model."""
        return self.method == "dm"

    def __str__(self) -> str:
        notes = ", biased: the interval ignores the model's error" if self.biased else ""
        if self.unsupported:
            notes += f", {self.unsupported:.1%} of the choices unsupported"
        interval = f"{self.level:.0%} interval {self.low:.4g} to {self.high:.4g}"
        return f"{self.value:.4g} ({interval}; {self.method}, ESS {self.ess:,.0f}{notes})"


@dataclass(frozen=True)
class Sums:
    """What estimates need of a log; see TermSums in csrc/kernels/estimates.hpp. Parts add up."""

    c: float
    ct: float
    cw: float
    cc: float
    cct: float
    ccw: float
    cctt: float
    ccww: float
    ccwt: float
    events: int
    # By action, where all events have the same: the policy's summed probability, and the plays.
    mass: NDArray[np.float64]
    plays: NDArray[np.float64]
    largest_cw: float
    least_residual: float
    largest_residual: float

    def __add__(self, other: Self) -> "Sums":
        extremes = {"largest_cw": max, "least_residual": min, "largest_residual": max}
        pairs = (
            (each.name, getattr(self, each.name), getattr(other, each.name))
            for each in fields(self)
        )
        return Sums(
            **{name: extremes[name](a, b) if name in extremes else a + b for name, a, b in pairs}
        )

    def without_ratios(self) -> "Sums":
        """For a log with no probabilities, whose ratios meant nothing."""
        return replace(self, cw=self.c, ccw=self.cc, ccww=self.cc)

    @property
    def ess(self) -> float:
        """Kish's effective sample size of the weighted ratios."""
        return self.cw**2 / self.ccww if self.ccww > 0 else 0.0

    @property
    def unsupported(self) -> float:
        """The share of the policy's choices that the logger seems never to make."""
        if self.cw == 0:
            return 1.0
        never_played = float(self.mass[self.plays == 0].sum()) / self.c
        # Where the logger covers the policy, the ratios have the mean 1.
        mean = self.cw / self.c
        error = self._spread(self.ccww - 2 * mean * self.ccw + mean**2 * self.cc)
        shortfall = 1 - mean
        if shortfall > _CHANCE_SHORTFALL * error + 1e-5:
            return min(max(never_played, shortfall + 2 * error), 1.0)
        return never_played

    def _spread(self, squares: float) -> float:
        return math.sqrt(max(squares, 0)) / self.c


def estimate(
    sums: Sums,
    method: str,
    level: float,
    bounds: tuple[float, float],
    compared: tuple[Sums, Sums | None] | None = None,
) -> Estimate:
    """For a difference, `compared` has the sums of each policy alone; None is the logger."""
    from statistics import NormalDist

    if not sums.c > 0:
        raise ValueError("the log has no events, or their weights are all 0")
    lowest, highest = bounds
    span = highest - lowest
    if method == "snips":
        total = sums.cw or sums.c
        value = sums.ct / total if sums.cw else (lowest + highest) / 2
        squares = sums.cctt - 2 * value * sums.ccwt + value**2 * sums.ccww
    else:
        total, value = sums.c, sums.ct / sums.c
        squares = sums.cctt - 2 * value * sums.cct + value**2 * sums.cc
    # What one more event with the largest ratio could add to the sum, or take from it.
    down, up = _extreme_residuals(sums, method, value, bounds)
    if compared:
        down = up = max(down, up)
    z = NormalDist().inv_cdf((1 + level) / 2)

    def margin(residual: float) -> float:
        unseen = sums.largest_cw * residual
        spread = math.sqrt(max(squares, 0) + _UNSEEN_SPREAD * unseen**2)
        return (_UNSEEN_SHIFT * unseen + z * spread) / total

    low, high = value - margin(down), value + margin(up)
    each = [sums] if compared is None else [part for part in compared if part is not None]
    unsupported = sum(part.unsupported for part in each)
    # IPS counts an unsupported choice as 0; the others fill in some outcome within the bounds.
    if method == "ips" and compared is None:
        low, high = low + unsupported * min(lowest, 0), high + unsupported * max(highest, 0)
    else:
        reach = max(span, abs(lowest), abs(highest)) if method == "ips" else span
        low, high = low - unsupported * reach, high + unsupported * reach
    least, most = (-span, span) if compared else bounds
    # An estimate may lie outside the bounds, though the truth cannot.
    low, high = min(max(low, least), value, most), max(min(high, most), value, least)
    ess = min(part.ess for part in each)
    return Estimate(value, low, high, ess, method, level, sums.events, min(unsupported, 1.0))


def _extreme_residuals(
    sums: Sums, method: str, value: float, bounds: tuple[float, float]
) -> tuple[float, float]:
    """How far below and above 0 a residual can lie."""
    lowest, highest = bounds
    least, largest = sums.least_residual, sums.largest_residual
    if method == "dm":
        return 0, 0
    # Outcomes that never varied say nothing of how far they can.
    if largest - least < 1e-3 * (highest - lowest):
        centre = value if method == "dr" else 0
        least, largest = lowest - centre, highest - centre
    centre = value if method == "snips" else 0
    return max(centre - least, 0), max(largest - centre, 0)
