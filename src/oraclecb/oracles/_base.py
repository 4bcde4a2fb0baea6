"""What a regression oracle is, and how a learner takes one on."""

import copy
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb._configured import Configured
from oraclecb.data.actions import ActionsLike
from oraclecb.estimators import EstimatorOracle, is_estimator


class RegressionOracle(Protocol):
    """Any object with these two methods serves as a learner's oracle.

    If it has `predict_batch(contexts, actions)`, giving (n, N), batch calls use that once. `LinUCB`
    and `ThompsonSampling` also need `uncertainty(context, actions)`, which gives each prediction's
    standard error for noise with a standard deviation of 1.
    """

    def predict(self, context: Any, actions: Any, /) -> Any:
        """One loss for each `Action` in the list `actions`; values are clipped to [0, 1]."""

    def update(self, context: Any, action: Any, loss: float, weight: float, /) -> Any:
        """Learn that the `Action` had this `loss`, scaled to [0, 1]. Count it `weight` times."""


class Oracle(_core.NativeOracle, Configured):
    """The base of the oracles that run inside the engine."""

    # Whether it can lower the predicted losses of the actions that it knows least, by a bonus.
    _optimistic: ClassVar[bool] = False

    def _build(self, kind: str, **settings: Any) -> None:
        """Become the native oracle of this name, with these checked numbers and arrays."""
        self._kind, self._settings = kind, settings
        self._assemble(kind, settings)

    def _untrained(self) -> "Oracle":
        return type(self)(**self._settings)


class UncertainOracle(Oracle):
    """A native oracle that also knows how sure it is."""

    def uncertainty(self, context: Any, actions: ActionsLike) -> NDArray[np.float64]:
        """The standard error of each of the N predictions, for noise with a deviation of 1."""
        return self._uncertainty(context, actions)


class Estimator(Protocol):
    """A scikit-learn regressor or classifier, or a pipeline that ends in one."""

    def fit(self, inputs: Any, targets: Any, /) -> Any:
        """Learn from all the rows."""


OracleLike: TypeAlias = RegressionOracle | Estimator


def adopt(oracle: object) -> Any:
    """A new learner's oracle: a copy of a native one or an estimator, or the caller's object."""
    if isinstance(oracle, Oracle):
        return copy.copy(oracle)
    if isinstance(oracle, EstimatorOracle):
        return copy.deepcopy(oracle)
    if is_estimator(oracle):
        return EstimatorOracle(oracle)
    if isinstance(oracle, type):
        raise TypeError(f"oracle must be an instance; did you mean {oracle.__name__}()?")
    for method in ("predict", "update"):
        if not callable(getattr(oracle, method, None)):
            raise TypeError(f"oracle needs the method {method}, which {oracle!r} lacks")
    return oracle
