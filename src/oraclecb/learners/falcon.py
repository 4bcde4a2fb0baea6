"""FALCON."""

import copy
import weakref
from collections import deque
from collections.abc import Mapping
from typing import Any

from oraclecb.estimators import EstimatorOracle
from oraclecb.learners.regression import (
    Exploration,
    GammaLearner,
    automatic_gamma,
)
from oraclecb.learners.schedules import given
from oraclecb.oracles import Oracle, RegressionOracle


class FALCON(GammaLearner):
    """SquareCB on a fit that is renewed only when the outcomes double (Simchi-Levi and Xu, 2022).

    It needs only an offline regression guarantee, but independent, identically distributed rounds.
    The arguments are as for `SquareCB`; gamma stays at its value in an epoch's first round. A
    Python oracle is given each epoch's outcomes at its end, so until then they are kept.
    """

    _rule = "inverse_gap"

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **settings: Any) -> None:
        super()._start(actions, oracle, seed, bounds, **settings)
        own = self._oracle
        self._act_by_epochs(copy.copy(own) if isinstance(own, Oracle) else None)

    def _wrap(self, oracle: Any) -> Any:
        return oracle if isinstance(oracle, Oracle) else _EpochBuffer(oracle, self)

    @property
    def oracle(self) -> Any:
        """The oracle in use. A built-in one learns at once, but choices use a frozen copy."""
        return self._oracle.oracle if isinstance(self._oracle, _EpochBuffer) else self._oracle

    def _exploration(self, settings: Mapping[str, Any]) -> Exploration:
        # A bonus that stays fixed for an epoch would spend the whole epoch on one unknown action.
        gamma = given("gamma", settings["gamma"]) or automatic_gamma(optimistic=False)
        return Exploration((self._rule, {}), gamma)

    def __reduce__(self) -> tuple[Any, ...]:
        if not isinstance(self._oracle, _EpochBuffer):
            return super().__reduce__()
        return *super().__reduce__(), (list(self._oracle.waiting),)

    def __setstate__(self, state: tuple[list[tuple[Any, ...]]]) -> None:
        self._oracle.waiting = deque(state[0])


class _EpochBuffer:
    """Passes outcomes on to a Python oracle at the end of each of the learner's epochs."""

    def __init__(self, oracle: RegressionOracle, learner: FALCON) -> None:
        self.oracle, self.predict = oracle, oracle.predict
        self.waiting: deque[tuple[Any, ...]] = deque()
        self._learner = weakref.proxy(learner)
        if hasattr(oracle, "predict_batch"):
            self.predict_batch = oracle.predict_batch

    def update(self, *outcome: Any) -> None:
        if isinstance(self.oracle, EstimatorOracle):
            # Refused now, or else it would block every later epoch's end.
            self.oracle._validate(outcome[1])
        if not self._learner._ends_epoch():
            self.waiting.append(outcome)
        elif isinstance(self.oracle, EstimatorOracle):
            self.oracle._end_epoch(self.waiting, outcome)
        else:
            # If the oracle raises, what it has not taken waits for the next try.
            while self.waiting:
                self.oracle.update(*self.waiting[0])
                self.waiting.popleft()
            self.oracle.update(*outcome)
