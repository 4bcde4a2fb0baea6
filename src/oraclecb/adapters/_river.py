"""A learner as one of river's contextual policies."""

import copy
from collections.abc import Sequence
from typing import Any

from river.bandit.base import ArmID, ContextualPolicy

from oraclecb.adapters._features import named
from oraclecb.adapters._offers import OfferReader
from oraclecb.adapters._outcomes import check_reward, checked_learner, learn_logged
from oraclecb.adapters._pending import PendingRounds
from oraclecb.learners.base import Learner


class RiverPolicy(ContextualPolicy):
    """What `as_river` returns."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self._learner = checked_learner(learner)
        self._as_given = copy.deepcopy(learner)
        self._bounds = learner.bounds
        self._offers = OfferReader(learner)
        self._pending = PendingRounds()

    @property
    def learner(self) -> Learner:
        """The learner that it trains."""
        return self._learner

    def _get_params(self) -> dict[str, Any]:
        # `clone` is built from these, and must not know what was learned since.
        return {"learner": self._as_given}

    def _pull(self, arm_ids: Sequence[ArmID], context: Any = None) -> ArmID:
        offer = self._offers.read(arm_ids)
        try:
            decision = self._learner.choose(context, offer.actions, mask=offer.mask)
        except TypeError:
            # Keys are seldom anything but names, and checking first would slow every pull.
            decision = self._learner.choose(_with_names(context), offer.actions, mask=offer.mask)
        arm: ArmID = offer.given[offer.places.index(decision.index)]
        # A copy, since the caller may refill the same dict.
        asked = context.copy() if type(context) is dict else copy.copy(context)
        self._pending.appendleft((asked, offer, decision, arm))
        return arm

    def update(
        self, arm_id: ArmID, context: Any = None, *reward_args: Any, **reward_kwargs: Any
    ) -> None:
        """Learn an arm's reward, and optionally its weight, whether or not it was pulled."""
        if not reward_args and "x" not in reward_kwargs:
            # `bandit.evaluate` leaves the context out, even for contextual policies.
            if context is None or hasattr(context, "__len__"):
                raise TypeError("update needs a reward")
            context, reward_args = None, (context,)
        reward, weight = _reward_and_weight(*reward_args, **reward_kwargs)
        check_reward(reward, self._bounds)
        offer, decision = self._pending.take(context, arm_id)
        if decision is not None:
            self._learner.learn(decision, reward=reward, weight=weight)
        else:
            offer = offer or self._offers.around(arm_id)
            learn_logged(self._learner, _with_names(context), offer, arm_id, reward, None, weight)
        super().update(arm_id, context, reward, weight)


def _reward_and_weight(x: Any, w: float = 1.0) -> tuple[Any, float]:
    """Takes the arguments of the running mean that river keeps for each arm."""
    return x, w


def _with_names(context: Any) -> Any:
    return named(context) if isinstance(context, dict) else context
