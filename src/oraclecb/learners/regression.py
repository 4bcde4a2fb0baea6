"""The base of the learners that put an exploration rule over a regression oracle."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from oraclecb import _core
from oraclecb._configured import Setting
from oraclecb.data.actions import ActionsLike, Interval
from oraclecb.estimators import EstimatorOracle
from oraclecb.learners.base import FloorLike, Learner, common_settings
from oraclecb.learners.schedules import Part, Schedule, ScheduleLike, given
from oraclecb.oracles import Auto, Compiled, ExponentialWeights, Oracle, OracleLike, adopt

# More would follow a curve more closely, and take longer to learn.
_INTERVAL_BINS = 32


class Exploration(NamedTuple):
    """How predictions become a distribution."""

    rule: Part
    schedule: Schedule
    # Whether to act on the optimistic predictions of an oracle that has them.
    optimistic: bool = False


class RegressionLearner(_core.ScoreLearner, Learner):
    """The base of the learners over a regression oracle, whose `actions` may change by the call.

    A subclass names its settings, and maps them to a rule and a schedule in `_exploration`.
    """

    actions = Setting[ActionsLike | None]()
    _takes_interval: ClassVar[bool] = False

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **exploration: Any) -> None:
        offered = None if actions is None else _core.Actions(actions)
        own = self._adopt(oracle)
        # A native oracle's state is part of the learner's.
        stored = own._untrained() if isinstance(own, Oracle) else own
        settings = {
            "actions": None if offered is None else offered.given(),
            "oracle": None if oracle is None else stored,
            **exploration,
            **common_settings(seed, bounds, needs_bounds=isinstance(own, ExponentialWeights)),
        }
        if bounds is None and isinstance(own, EstimatorOracle) and own._classifies:
            raise ValueError("a classifier learns a loss as a chance, so it needs bounds")
        low, high = settings["bounds"] or (0, 0)
        if high - low > 1e15 and not isinstance(own, Oracle):
            raise ValueError(
                "a Python oracle or an estimator gets losses scaled to [0, 1], and bounds this "
                "wide would round them all alike; give bounds=None"
            )
        over_interval = isinstance(actions, Interval) and self._takes_interval
        self._assemble(
            offered,
            settings["bounds"],
            self._wrap(own),
            *self._exploration(settings),
            *(_interval_parts(actions, own) if over_interval else ()),
        )
        self._keep(settings)

    def _adopt(self, oracle: object) -> Any:
        return Auto() if oracle is None else adopt(oracle)

    def _default_parts(self) -> dict[str, Any]:
        return {"oracle": self._adopt(None)}

    def _wrap(self, oracle: Any) -> Any:
        """What the engine calls in place of the learner's own oracle."""
        return oracle

    @contextlib.contextmanager
    def _learning_many(self) -> Iterator[None]:
        own = self._oracle
        if not isinstance(own, EstimatorOracle):
            yield
            return
        self._locked(own._hold)
        try:
            yield
        finally:
            self._locked(own._release)

    @property
    def oracle(self) -> Any:
        """The oracle in use. It is a copy if you passed a built-in one, or else your object."""
        return self._oracle

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        """The rule and the schedule of its strength, from settings that are yet to be checked."""
        raise NotImplementedError

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        self._configure(*self._exploration(settings))


def _interval_parts(interval: Interval, oracle: object) -> tuple[_core.Actions, list[Oracle]]:
    """The bins that the oracle learns, and its twins, which learn where curves lie."""
    if isinstance(oracle, ExponentialWeights | Compiled):
        raise TypeError(f"{type(oracle).__name__} does not take an Interval")
    if isinstance(oracle, Oracle):
        return _core.Actions(_INTERVAL_BINS), [oracle._untrained() for _ in range(4)]
    # Python code has no twins. It relates the bins itself, by their values.
    values = interval.centers.reshape(_INTERVAL_BINS, -1).mean(axis=1).tolist()
    return _core.Actions({value: {"value": value} for value in values}), []


class GammaLearner(RegressionLearner):
    """The base of the learners whose rule gets greedier with `gamma`. A subclass names its rule."""

    _rule: ClassVar[str]
    gamma = Setting[ScheduleLike](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | None = None,
        gamma: ScheduleLike = "auto",
        *,
        min_probability: FloorLike = 0.0,
        seed: int | None = None,
        bounds: tuple[float, float] | None = (0.0, 1.0),
    ) -> None:
        self._start(actions, oracle, seed, bounds, gamma=gamma, min_probability=min_probability)

    def _automatic(self, optimistic: bool) -> Part:
        """The schedule of gamma="auto", over an oracle that is optimistic or not."""
        return automatic_gamma(optimistic)

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        rule: Part = self._rule, {}
        if gamma := given("gamma", settings["gamma"]):
            return Exploration(rule, gamma)
        return Exploration(
            rule, self._automatic(is_optimistic(settings["oracle"])), optimistic=True
        )


def is_optimistic(oracle: object) -> bool:
    """Whether an oracle, or the default for None, does some of the exploring itself."""
    return oracle is None or (isinstance(oracle, Oracle) and oracle._optimistic)


def automatic_gamma(optimistic: bool) -> Part:
    """c sqrt(N t) / sigma, where sigma is the oracle's observed error."""
    return "over_error", {"scale": 120.0 if optimistic else 8.0}
