"""Off-policy evaluation of a log in parts: each is summed where it lies, and the sums add up."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from oraclecb._settings import flag
from oraclecb.data.bounds import usual_bounds
from oraclecb.data.log import Log
from oraclecb.evaluation import (
    Estimate,
    Question,
    Tally,
    action_digests,
    check_policy_ratios,
    checked_level,
    estimate,
    policy_moments,
)
from oraclecb.learners.base import Learner
from oraclecb.oracles import RegressionOracle
from oraclecb.parallel._tasks import Task, Workers

Policy: TypeAlias = Learner | Callable[[Log], ArrayLike]


class _Summary(NamedTuple):
    """One part's moments, and what decides whether they may be added to another's."""

    tally: Tally
    actions: tuple[int, int] | None
    outcome: str
    columns: str
    bounds: tuple[float, float]
    extremes: tuple[float, float]


def evaluate(
    policy: Policy,
    parts: Iterable[Any],
    *,
    executor: Any = None,
    method: str = "dr",
    level: float = 0.95,
    anytime: bool = False,
    greedy: bool = False,
    oracle: RegressionOracle | None = None,
    allow_seen: bool = False,
) -> Estimate:
    """`oraclecb.evaluate` for a log in parts, which never have to meet in one process.

    For "ips" and "snips" it equals the estimate from the whole log, up to rounding. For "dr" and
    "dm" each part fits its own model of the outcomes, so prefer large parts that were not split by
    action or outcome. A group may span parts.

    Args:
        policy: A learner, or a function from a part to its (n, N) probabilities.
        parts: Each a `Log`, a function without arguments that loads one on the worker, or a Dask
            future or delayed object of one. They must agree on the actions, and on any bounds that
            they declare.
        executor: As for `run_grid`.
        method: This and the rest are as for `oraclecb.evaluate`.
    """
    level, anytime = checked_level(level), flag("anytime", anytime)
    if not isinstance(policy, Learner) and not callable(policy):
        raise TypeError(
            "policy must be a learner or a function from a part to its probabilities, "
            f"not {type(policy).__name__}"
        )
    if not isinstance(parts, Iterable):
        raise TypeError(f"parts must be a list of logs or loaders, not {type(parts).__name__}")
    parts = list(parts)
    workers = Workers(executor, parts)
    # Every part must meet the same policy, even if the learner is being trained meanwhile.
    frozen = workers.share(copy.deepcopy(policy) if isinstance(policy, Learner) else policy)
    work = partial(_summarise, method, greedy, oracle, allow_seen)
    results = workers.run(
        Task(f"part {place} of the log", work, (frozen, workers.share(part)))
        for place, part in enumerate(parts)
    )
    summaries = {place: each for place, each in enumerate(results) if each is not None}
    if not summaries:
        raise ValueError("the log has no events")
    _check_agreement(summaries)
    first, *others = summaries.values()
    is_split = bool(others) and any(_is_of_one_kind(each) for each in summaries.values())
    for other in others:
        first.tally.merge(other.tally)
    if is_split and "snips" in first.tally and "dr" in first.tally:
        first.tally["dr"] = first.tally["ips"]  # which is "dr" with no model
    check_policy_ratios(first.tally.any, policy, allow_seen)
    return estimate(first.tally, Question(level, anytime, _whole_bounds(summaries), first.outcome))


def _summarise(
    method: str, greedy: bool, oracle: Any, allow_seen: bool, policy: Policy, part: Any
) -> _Summary | None:
    log = part() if callable(part) else part
    if not isinstance(log, Log):
        raise TypeError(f"a part must be a Log, or load one, not {type(log).__name__}")
    if len(log) == 0:
        return None
    # Threads would take turns at a shared learner.
    scored = copy.deepcopy(policy) if isinstance(policy, Learner) else policy(log)
    tally, log = policy_moments(scored, log, method, greedy, oracle, allow_seen)
    columns = "losses" if log.reward is None else "rewards"
    columns += " without probabilities" if log.probability is None else ""
    outcomes = log._answers.outcome
    extremes = float(outcomes.min()), float(outcomes.max())
    outcome = "loss" if log.reward is None else "reward"
    return _Summary(tally, action_digests(log), outcome, columns, log.bounds, extremes)


def _is_of_one_kind(part: _Summary) -> bool:
    """Its events may have been picked by their outcome or action, which would bias its model."""
    return part.extremes[0] == part.extremes[1] or (part.tally.any.plays > 0).sum() == 1


def _check_agreement(summaries: dict[int, _Summary]) -> None:
    (first, model), *others = summaries.items()
    for place, other in others:
        if other.columns != model.columns:
            raise ValueError(f"part {first} has {model.columns}, but part {place} {other.columns}")
        if other.actions != model.actions:
            raise ValueError(
                f"parts {first} and {place} have different actions; give every part the same "
                "`actions`, or give every part `offered` if they change"
            )


def _whole_bounds(summaries: dict[int, _Summary]) -> tuple[float, float]:
    """The bounds that all parts have, or else those that the whole log would have inferred."""
    first_with: dict[tuple[float, float], int] = {}
    for place, each in summaries.items():
        first_with.setdefault(each.bounds, place)
    if len(first_with) == 1:
        return next(iter(first_with))
    if all(each.bounds == usual_bounds(each.extremes) for each in summaries.values()):
        return usual_bounds([each.extremes for each in summaries.values()])
    shown = ", ".join(f"{bounds} in part {place}" for bounds, place in list(first_with.items())[:3])
    raise ValueError(f"the parts have different bounds ({shown}); give them all the same `bounds`")
