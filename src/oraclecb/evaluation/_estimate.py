"""An estimate with its interval, from the sums over a log."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from oraclecb._settings import flag, number
from oraclecb.data.log import Log
from oraclecb.evaluation._intervals import Interval
from oraclecb.evaluation._moments import Moments

# "ips" is at its narrowest when luck has kept heavy events out, so it must win by this much.
_CLEARLY_NARROWER = 0.95
# The mean ratio that rounding or repeat users may explain, and the evidence, in nats, of a larger.
_LARGEST_MEAN_RATIO, _PROOF = 1.5, 12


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
        unsupported: The share of the policy's choices about which the log has no evidence. The
            interval allows them any outcome within the bounds.
        outcome: "reward" or "loss".
        is_difference: Whether it is one policy's mean less another's.
        anytime: Whether the interval holds however often one looks.
        group: The name of what the events were grouped by, or None.
        groups: How many groups there are, or None.
        click_model: For rankings, what is assumed of the slots; see `evaluate`.
    """

    value: float
    low: float
    high: float
    ess: float
    method: str
    level: float
    events: int
    unsupported: float
    outcome: str = "outcome"  # stored estimates may not say
    is_difference: bool = False
    anytime: bool = False
    group: str | None = None
    groups: int | None = None
    click_model: str | None = None

    @property
    def biased(self) -> bool:
        """True for the direct method, whose interval ignores the error of its model."""
        return self.method == "dm"

    def __str__(self) -> str:
        notes = (
            ""
            if self.group is None
            else f", {self.groups:,} group{'s' * (self.groups != 1)} by {self.group!r}"
        )
        if self.click_model:
            notes += f", a page under the {self.click_model} model"
        if self.biased:
            notes += ", biased: the interval ignores the model's error"
        if self.unsupported >= 0.0005:
            notes += f", {self.unsupported:.1%} of the choices unsupported"
        what = f"{'difference in' if self.is_difference else 'mean'} {self.outcome}"
        kind = f"{100 * self.level:.4g}% {'anytime ' * self.anytime}interval"
        interval = f"{kind} {self.low:.4g} to {self.high:.4g}"
        return f"{self.value:.4g} {what} ({interval}; {self.method}, ESS {self.ess:,.0f}{notes})"

    def __repr__(self) -> str:
        return f"<Estimate {self}>"


class Question(NamedTuple):
    """What is asked of the sums, and in which units."""

    level: float
    anytime: bool
    bounds: tuple[float, float]
    outcome: str

    @classmethod
    def of(cls, log: Log, level: Any, anytime: Any) -> Self:
        outcome = "loss" if log.reward is None else "reward"
        return cls(checked_level(level), flag("anytime", anytime), log.bounds, outcome)

    def shared_by(self, count: int) -> Self:
        """For one of `count` intervals that are to hold together (Bonferroni)."""
        return self._replace(level=1 - (1 - self.level) / count)


def checked_level(level: float) -> float:
    """The coverage of an interval."""
    return number("level", level, 1e-3, 1 - 1e-12)


def estimate(
    by_method: Mapping[str, Moments],
    question: Question,
    compared: tuple[Moments, Moments | None] | None = None,
) -> Estimate:
    """The narrowest of the methods' estimates, under the first one's name.

    For a difference, `compared` has the sums of each policy alone; None is the logger.
    """
    found = narrowest(
        _estimate(moments, method, question, compared) for method, moments in by_method.items()
    )
    return replace(found, method=next(iter(by_method)))


def narrowest(estimates: Iterable[Estimate]) -> Estimate:
    """Of those that tie, the first."""
    return min(
        estimates, key=lambda e: (e.high - e.low) / (_CLEARLY_NARROWER if e.method == "ips" else 1)
    )


def _estimate(
    moments: Moments,
    method: str,
    question: Question,
    compared: tuple[Moments, Moments | None] | None,
) -> Estimate:
    if not moments.weight > 0:
        raise ValueError("the log has no events, or their weights are all 0")
    level, anytime, bounds, outcome = question
    alone = [part for part in compared or [moments] if part is not None]
    interval = Interval(moments, alone, compared is not None, method, level, anytime, bounds)
    value, (least, most), groups = interval.value, interval.limits(), moments.groups
    return Estimate(
        value,
        # An estimate may lie outside the limits, though the truth cannot.
        min(max(value - interval.margin(-1), least), value, most),
        max(min(value + interval.margin(+1), most), value, least),
        min(part.ess for part in alone),
        method,
        level,
        moments.events,
        interval.unsupported,
        outcome,
        compared is not None,
        anytime,
        None if groups is None else groups.name,
        None if groups is None else groups.number,
    )


def check_ratios(moments: Moments) -> None:
    """Refuse one policy's ratios if their mean, which cannot exceed 1, plainly does."""
    if moments.ratio <= _LARGEST_MEAN_RATIO * moments.weight:
        return
    mean = moments.ratio / moments.weight
    count = moments.ess if moments.groups is None else moments.groups.effective_number
    # The Chernoff bound for a Poisson count of equal ratios.
    excess = mean / _LARGEST_MEAN_RATIO
    if count * (math.log(excess) - 1 + 1 / excess) > _PROOF:
        raise ValueError(
            f"the log's probabilities are too small: the policy's over the logger's average "
            f"{mean:.3g}, where 1 is the most that they can. Log the chance that each action had "
            "when it was drawn, and do not select events by their action"
        )
