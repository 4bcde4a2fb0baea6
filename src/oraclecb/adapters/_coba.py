"""A learner under coba's protocol, which is duck-typed: coba itself is never imported."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

from oraclecb._core import Decision
from oraclecb.adapters._features import RowReader
from oraclecb.adapters._offers import OfferReader
from oraclecb.adapters._outcomes import check_reward, checked_learner, learn_logged
from oraclecb.adapters._pending import PendingRounds
from oraclecb.learners.base import Learner
from oraclecb.oracles import ExponentialWeights


class CobaLearner:
    """What `as_coba` returns. Each method takes one interaction or one of coba's batches.

    Attributes:
        learner: The learner that it trains.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = checked_learner(learner)
        self._contexts = RowReader()
        self._offers = OfferReader(learner)
        self._pending = PendingRounds()
        # To coba an integer is a quantity, but a table needs it as a row number.
        self._keeps_integers = learner._needs_probabilities or isinstance(
            getattr(learner, "oracle", None), ExponentialWeights
        )

    @property
    def params(self) -> dict[str, Any]:
        """The learner's kind and settings, for coba's tables of results."""
        settings = {
            name: value if isinstance(value, int | float | str) else repr(value)
            for name, value in self.learner._settings.items()
            if value is not None
        }
        return {"family": f"oraclecb.{self.learner._public_type().__name__}", **settings}

    def predict(self, context: Any, actions: Any) -> Any:
        """The action drawn, its probability, and the keyword that `learn` gets back on policy."""
        return _row_by_row(self._predict, context, actions)

    def score(self, context: Any, actions: Any, action: Any) -> Any:
        """The probability with which `predict` would draw `action`."""
        return _row_by_row(self._score, context, actions, action)

    def learn(
        self, context: Any, action: Any, reward: Any, probability: Any = None, decision: Any = None
    ) -> None:
        """Learn the reward of an action, whether `predict` drew it or a log holds it."""
        _row_by_row(self._learn, context, action, reward, probability, decision)

    def _predict(self, context: Any, actions: Any) -> tuple[Any, float, dict[str, Decision]]:
        offer = self._offers.read(actions)
        decision = self.learner.choose(self._read(context), offer.actions, mask=offer.mask)
        # coba recognises an action by identity, and a cached offer holds only equal ones.
        action = actions[offer.places.index(decision.index)]
        self._pending.appendleft((context, offer, decision, action))
        return action, decision.probability, {"decision": decision}

    def _score(self, context: Any, actions: Any, action: Any) -> float:
        offer = self._offers.read(actions)
        shares = self.learner.probabilities([self._read(context)], offer.actions, mask=offer.mask)
        self._pending.appendleft((context, offer, None, None))
        if action not in offer.given:
            return 0.0
        return float(shares[0, offer.places[offer.given.index(action)]])

    def _learn(
        self, context: Any, action: Any, reward: Any, probability: Any, decision: Decision | None
    ) -> None:
        check_reward(reward, self.learner.bounds)
        if decision is not None:
            # On policy coba carries the decisions itself.
            self._pending.clear()
            self.learner.learn(decision, reward=reward)
            return
        offer, decision = self._pending.take(context, action)
        # Only the learners over policies weigh an outcome by its probability.
        if decision is not None and (
            not self.learner._needs_probabilities or probability == decision.probability
        ):
            self.learner.learn(decision, reward=reward)
        else:
            offer = offer or self._offers.around(action)
            learn_logged(self.learner, self._read(context), offer, action, reward, probability)

    def _read(self, context: Any) -> Any:
        if context is None or (self._keeps_integers and type(context) is int):
            return context
        return self._contexts.read(context)


def _row_by_row(method: Callable[..., Any], *arguments: Any) -> Any:
    # coba's own fallback to rows fails on a batch that lacks contexts or probabilities.
    for argument in arguments:
        if hasattr(argument, "is_batch"):
            columns = (repeat(None) if each is None else each for each in arguments)
            return list(map(method, *columns))
    return method(*arguments)
