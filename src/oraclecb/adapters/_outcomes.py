"""Checking and learning the rewards that another library reports."""

from typing import Any

from oraclecb.adapters._offers import Offer
from oraclecb.learners.base import Learner
from oraclecb.logs import Log


def checked_learner(learner: object) -> Learner:
    """The argument, if it is a learner."""
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be an oraclecb learner, not {type(learner).__name__}")
    return learner


def check_reward(reward: Any, bounds: tuple[float, float]) -> None:
    """Refuse a reward outside the bounds, in the same words on and off policy."""
    if not bounds[0] <= reward <= bounds[1]:
        raise ValueError(
            f"the reward {reward} is outside the learner's bounds {bounds}; "
            "build the learner with bounds=(low, high) that hold every reward"
        )


def learn_logged(
    learner: Learner,
    context: Any,
    offer: Offer,
    action: Any,
    reward: float,
    probability: float | None,
    weight: float = 1.0,
) -> None:
    """Learn the reward of an action that the learner did not draw."""
    if probability is None and learner._needs_probabilities:
        raise ValueError(
            f"{type(learner).__name__} needs the probability of an action that it did not just draw"
        )
    log = Log(
        [context],
        [offer.ids[offer.given.index(action)]],
        probability=probability,
        reward=[float(reward)],
        actions=learner._offer(offer.actions),  # type: ignore[arg-type]
        mask=offer.mask,
        weight=weight,
        bounds=learner.bounds,
    )
    learner.learn_log(log)
