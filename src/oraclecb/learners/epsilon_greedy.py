"""Epsilon-greedy."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb._configured import Setting
from oraclecb._settings import one_of
from oraclecb.data.actions import ActionsLike
from oraclecb.learners.base import FloorLike
from oraclecb.learners.mixture import MixtureLearner, Plan, Solution, class_size, fits_linearly
from oraclecb.learners.regression import Exploration, RegressionLearner
from oraclecb.learners.schedules import Schedule, ScheduleLike, given, needed, rate
from oraclecb.oracles import OracleLike
from oraclecb.policies import ErmOracle


class EpsilonGreedy(RegressionLearner, MixtureLearner):  # type: ignore[misc]
    """Plays uniformly in a share epsilon of the rounds, and otherwise what looks best.

    Over a regression oracle it has `expected_losses` and takes changing actions. Over an
    ERM oracle it refits once an epoch, and has `best_policy`, `solution` and `oracle_calls`.

    Args:
        actions: A count or a list of ids.
        oracle: A regression oracle as for `SquareCB`, or an ERM oracle as for `ILOVETOCONBANDITS`.
        epsilon: A number in [0, 1], a function of the round, or "auto" for the preset's.
        preset: "default" has epsilon = (N / t)^(1/3). "theory" has (N ln|F| / t)^(1/3) and, over
            an exact ERM oracle, average regret of order (N ln|F| / n)^(1/3).
        class_size: |F|, for "theory" where the oracle is not a class that can be listed.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur, or None for any finite outcome.
            Over policies, None is refused.
    """

    _as_oracle = True
    epsilon = Setting[ScheduleLike](adjustable=True)
    preset = Setting[str](adjustable=True)
    class_size = Setting[int | None](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | ErmOracle | None = None,
        epsilon: ScheduleLike = "auto",
        *,
        preset: str = "default",
        class_size: int | None = None,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        is_erm = callable(oracle) and not hasattr(oracle, "predict")
        start = MixtureLearner._start if is_erm else RegressionLearner._start
        settings = {"epsilon": epsilon, "preset": preset, "class_size": class_size}
        start(self, actions, oracle, seed, bounds, **settings, min_probability=min_probability)

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        adjust = MixtureLearner._adjust if self._over_policies else RegressionLearner._adjust
        adjust(self, settings)

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        return Exploration(("epsilon_greedy", {}), _epsilon(settings))

    def _plan(self, settings: Mapping[str, Any]) -> tuple[Plan, Schedule]:
        practical = settings["preset"] == "default"
        return Plan(practical, False, approximate=fits_linearly(settings)), _epsilon(settings)

    @property
    def oracle(self) -> Any:
        """The regression oracle in use, or the ERM oracle."""
        return self._settings["oracle"] if self._over_policies else self._oracle

    @property
    def expected_losses(self) -> Callable[..., NDArray[np.float64]]:
        """The oracle's (n, N) predicted losses. Only a regression oracle has them."""
        if self._over_policies:
            raise AttributeError("expected_losses needs a regression oracle")
        return super().expected_losses

    @property
    def solution(self) -> Solution | None:
        """Over an ERM oracle, the result of the last refit; None before the first outcome."""
        solution, schedule = super().solution, _epsilon(self._settings)
        # A function of the round is asked each round, and not at refits.
        if solution is not None and callable(schedule):
            return solution._replace(rho=schedule(self.rounds + 1))
        return solution


def _epsilon(settings: Mapping[str, Any]) -> Schedule:
    preset, size = one_of("preset", settings["preset"], "default", "theory"), class_size(settings)
    if schedule := given("epsilon", settings["epsilon"], 1):
        return schedule
    complexity = 1 if preset == "default" else math.log(needed("class_size", size))
    return rate(complexity, power=1 / 3, cap=1)
