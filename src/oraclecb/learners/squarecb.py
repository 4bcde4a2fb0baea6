"""SquareCB."""

import math
from collections.abc import Mapping
from typing import Any

from oraclecb._configured import Setting
from oraclecb._settings import number, one_of
from oraclecb.data.actions import ActionsLike, Interval
from oraclecb.learners.base import FloorLike
from oraclecb.learners.regression import (
    Exploration,
    RegressionLearner,
    automatic_gamma,
    is_optimistic,
)
from oraclecb.learners.schedules import Part, ScheduleLike, given, needed, optional_count
from oraclecb.oracles import ExponentialWeights, Oracle, OracleLike


class SquareCB(RegressionLearner):
    """Inverse-gap weighting over a regression oracle (Foster and Rakhlin, 2020).

    The oracle predicts each action's loss, scaled to [0, 1]. An action whose prediction is `gap`
    above the lowest is played with probability 1 / (N + gamma * gap), and the best actions share
    the rest.

    Args:
        actions: A count, a list of ids, a mapping from id to features, or an `Interval`. None if
            every call brings its own.
        oracle: A built-in oracle or a scikit-learn estimator, which is copied, or any object with
            `predict` and `update`. By default `oracles.Auto()`.
        gamma: How greedy it is; 0 plays uniformly. Give a number, a function of the round (counted
            from 1), "auto" or "theory". "auto" grows as sqrt(N t), divided by the oracle's observed
            error.
        distribution: "inverse_gap", or "log_barrier" for 1 / (lambda + gamma * gap), with lambda
            such that the probabilities sum to 1.
        regret_bound: For "theory": R, a bound on the oracle's square-loss regret averaged over
            the rounds. Expected average regret is then at most sqrt(2 N R), or sqrt((N - 1) R)
            with the log barrier.
        horizon: For "theory" over `ExponentialWeights`, in place of `regret_bound`: the number of
            rounds n, which gives R = ln(G) / (2 n).
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur, or None for any finite outcome.

    All but `actions`, `oracle`, `seed` and `bounds` can be set at any time.

    Example:
        >>> bandit = ocb.SquareCB(["email", "push"])
        >>> decision = bandit.choose({"age": 34, "region": "eu"})
        >>> decision.probability
        0.5
        >>> bandit.learn(decision, reward=1.0)
    """

    _takes_interval = True
    gamma = Setting[ScheduleLike](adjustable=True)
    distribution = Setting[str](adjustable=True)
    regret_bound = Setting[float | None](adjustable=True)
    horizon = Setting[int | None](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | None = None,
        gamma: ScheduleLike = "auto",
        *,
        distribution: str = "inverse_gap",
        regret_bound: float | None = None,
        horizon: int | None = None,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        self._start(
            actions,
            oracle,
            seed,
            bounds,
            gamma=gamma,
            distribution=distribution,
            regret_bound=regret_bound,
            horizon=horizon,
            min_probability=min_probability,
        )

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        kind = one_of("distribution", settings["distribution"], "inverse_gap", "log_barrier")
        rule: Part = (kind, {})
        gamma, bound = settings["gamma"], settings["regret_bound"]
        horizon, oracle = optional_count(settings, "horizon"), settings["oracle"]
        if bound is not None:
            bound = number("regret_bound", bound, 1e-100)
        if schedule := given("gamma", gamma, named=("auto", "theory")):
            return Exploration(rule, schedule)
        if gamma == "auto" and isinstance(settings["actions"], Interval):
            # The oracle of an interval does some of the exploring, whatever it is made of.
            is_native = oracle is None or isinstance(oracle, Oracle)
            return Exploration(rule, automatic_gamma(is_native), optimistic=True)
        if gamma == "auto":
            return Exploration(rule, automatic_gamma(is_optimistic(oracle)), optimistic=True)
        if bound is None:
            if not isinstance(oracle, ExponentialWeights):
                raise ValueError('gamma="theory" needs regret_bound')
            rounds = needed("horizon or regret_bound", horizon, 'gamma="theory"')
            bound = max(math.log(oracle.size) / (2 * rounds), 1e-100)
        factor, offset = (8, 0) if kind == "inverse_gap" else (4, 1)
        scale = math.sqrt(factor / bound)
        return Exploration(rule, ("root_of_actions", {"scale": scale, "offset": offset}))
