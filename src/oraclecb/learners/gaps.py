"""SquareCB's relatives: other rules that explore an action less the worse it is predicted."""

import copy
from collections import deque
from collections.abc import Mapping
from typing import Any

from oraclecb._action import ActionsLike
from oraclecb._settings import Setting
from oraclecb.estimators import EstimatorOracle
from oraclecb.learners.regression import Exploration, RegressionLearner, automatic_gamma, is_hopeful
from oraclecb.learners.schedules import Part, ScheduleLike, given_or
from oraclecb.oracles import Oracle, RegressionOracle
from oraclecb.oracles._base import OracleLike


class _Gamma(RegressionLearner):
    gamma = Setting[ScheduleLike](adjustable=True)

    def __init__(
        self,
        actions: ActionsLike | None,
        oracle: OracleLike | None = None,
        gamma: ScheduleLike = "auto",
        *,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        self._start(actions, oracle, seed, bounds, gamma=gamma)


def _explore(rule: Part, gamma: ScheduleLike, automatic: Part) -> Exploration:
    return Exploration(rule, given_or("gamma", gamma, automatic), hopeful=isinstance(gamma, str))


class FastCB(_Gamma):
    """Inverse-gap weighting for small losses (Foster and Krishnamurthy, 2021).

    With `best` the least predicted loss, an action `gap` above it is played with probability
    best / (N best + gamma gap). The theory wants a log-loss regressor: `oracles.Logistic`.

    The arguments are as for `SquareCB`. "auto" has gamma grow as sqrt(N * the loss so far), and
    measures losses from the lowest seen.
    """

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        gamma, scale = settings["gamma"], 100 if is_hopeful(settings["oracle"]) else 15
        rule: Part = "relative_gap", {"from_lowest": isinstance(gamma, str)}
        return _explore(rule, gamma, ("root_of_loss", {"scale": scale}))


class Softmax(_Gamma):
    """Boltzmann exploration: probabilities proportional to exp(-gamma * predicted loss).

    The arguments are as for `SquareCB`. "auto" has gamma grow as sqrt(t / N) over the oracle's
    observed error. There is no regret guarantee.
    """

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        scale = 8 if is_hopeful(settings["oracle"]) else 1.5
        automatic: Part = "over_error", {"scale": scale, "per_action": True}
        return _explore(("softmax", {}), settings["gamma"], automatic)


class FALCON(_Gamma):
    """SquareCB on a fit that is renewed only when the outcomes double (Simchi-Levi and Xu, 2022).

    It needs only an offline regression guarantee, but independent, identically distributed rounds.
    The arguments are as for `SquareCB`; "auto" also stays fixed within an epoch. A Python oracle
    is given each epoch's outcomes at its end, so until then they are kept.
    """

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **settings: Any) -> None:
        super()._start(actions, oracle, seed, bounds, **settings)
        own = self._oracle
        self._act_by_epochs(copy.copy(own) if isinstance(own, Oracle) else None)

    def _wrap(self, oracle: Any) -> Any:
        return oracle if isinstance(oracle, Oracle) else _HeldBack(oracle)

    @property
    def oracle(self) -> Any:
        """The oracle in use. A native one learns at once, and the learner acts on a copy."""
        return self._oracle.oracle if isinstance(self._oracle, _HeldBack) else self._oracle

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        # Hope that stays fixed for an epoch would spend all of it on one unknown action.
        gamma = given_or("gamma", settings["gamma"], automatic_gamma(hopeful=False))
        return Exploration(("inverse_gap", {}), gamma)

    def __reduce__(self) -> tuple[Any, ...]:
        if not isinstance(self._oracle, _HeldBack):
            return super().__reduce__()
        return *super().__reduce__(), (list(self._oracle.waiting), self._oracle.count)

    def __setstate__(self, state: tuple[list[tuple[Any, ...]], int]) -> None:
        self._oracle.waiting, self._oracle.count = deque(state[0]), state[1]


class _HeldBack:
    """Passes outcomes on to a Python oracle whenever their count reaches a power of two."""

    def __init__(self, oracle: RegressionOracle) -> None:
        self.oracle, self.predict = oracle, oracle.predict
        self.waiting: deque[tuple[Any, ...]] = deque()
        self.count = 0
        if hasattr(oracle, "predict_batch"):
            self.predict_batch = oracle.predict_batch

    def update(self, *outcome: Any) -> None:
        if isinstance(self.oracle, EstimatorOracle):
            # Refused now, or else it would block every later epoch's end.
            self.oracle._admit(outcome[1])
        if (self.count + 1).bit_count() > 1:
            self.waiting.append(outcome)
        elif isinstance(self.oracle, EstimatorOracle):
            self.oracle._end_epoch(self.waiting, outcome)
        else:
            # If the oracle raises, what it has not taken waits for the next try.
            while self.waiting:
                self.oracle.update(*self.waiting[0])
                self.waiting.popleft()
            self.oracle.update(*outcome)
        self.count += 1
