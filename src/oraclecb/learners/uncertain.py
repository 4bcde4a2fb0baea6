"""The learners that explore by their oracle's uncertainty."""

from collections.abc import Mapping
from typing import Any

from oraclecb._configured import Setting
from oraclecb._settings import integer
from oraclecb.data.actions import ActionsLike
from oraclecb.learners.base import FloorLike
from oraclecb.learners.regression import Exploration, RegressionLearner
from oraclecb.learners.schedules import ScheduleLike, given
from oraclecb.oracles import OracleLike, Ridge


class _Uncertain(RegressionLearner):
    alpha = Setting[ScheduleLike](adjustable=True)

    def _adopt(self, oracle: object) -> Any:
        own = Ridge() if oracle is None else super()._adopt(oracle)
        if not callable(getattr(own, "uncertainty", None)):
            raise TypeError(f"oracle needs the method uncertainty, which {oracle!r} lacks")
        return own


class LinUCB(_Uncertain):
    """Optimism over a regression oracle (Li et al., 2010).

    It plays the action whose predicted loss, minus alpha times its uncertainty, is the lowest. It
    draws only among ties, so without a floor its logs cannot evaluate other policies.
    `Ridge(standardize=False)` gives the textbook form, with its prior at 1/2.

    Args:
        actions: A count or a list of ids; None if every call brings its own.
        oracle: One with `uncertainty`; by default `Ridge()`.
        alpha: A number, a function of the round, or "auto" for the oracle's observed error.
        min_probability: A floor for each action's probability: a number, or a mapping by id.
        seed: An integer, or None for a fresh random stream.
        bounds: The lowest and highest outcome that can occur, or None for any finite outcome.
    """

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | None = None,
        alpha: ScheduleLike = "auto",
        *,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        self._start(actions, oracle, seed, bounds, alpha=alpha, min_probability=min_probability)

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        alpha = given("alpha", settings["alpha"]) or ("times_error", {"scale": 1})
        return Exploration(("optimism", {}), alpha)


class ThompsonSampling(_Uncertain):
    """Thompson sampling over a regression oracle (Agrawal and Goyal, 2013).

    It plays each action about as often as that action is the best under the posterior. Each round
    takes `samples` normal draws of every action's loss, with the deviation alpha times its
    uncertainty. An action's probability is exactly its share of the wins, and may be 0. Where
    actions have features, each sample is one draw of the weights that they share, so near-copies of
    an action rise and fall together.

    The other arguments are as for `LinUCB`; "auto" is 0.6 of the oracle's observed error.
    `samples` is rounded up to a multiple of 16, and is at most 4,096.
    """

    samples = Setting[int](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | None = None,
        alpha: ScheduleLike = "auto",
        *,
        samples: int = 128,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        self._start(
            actions,
            oracle,
            seed,
            bounds,
            alpha=alpha,
            samples=samples,
            min_probability=min_probability,
        )

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        alpha = given("alpha", settings["alpha"]) or ("times_error", {"scale": 0.6})
        samples = integer("samples", settings["samples"], 1, 4096)
        return Exploration(("thompson", {"samples": samples}), alpha)
