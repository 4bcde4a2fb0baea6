"""An estimator as an ERM oracle."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oraclecb.data.contexts import FeatureTable, ParsedRecords, Records, SparseRows, many_contexts
from oraclecb.estimators._fitting import fitted, is_classifier, take, unfitted
from oraclecb.estimators._inputs import Inputs


class EstimatorErm:
    """An approximate ERM oracle, by reduction to a scikit-learn regressor or classifier.

    A regressor is fitted to each action's costs, and the policy takes the least prediction. A
    classifier is fitted once, with each action as a label. That label's weight is the cost that the
    action saves over the costliest action in the same context. An integer is one feature. Dicts,
    frames and sparse rows reach the estimator as they reach a regression oracle's.

    `ILOVETOCONBANDITS` wraps an estimator in this by itself. `EpsilonGreedy` takes a bare estimator
    for a regression oracle, and needs this wrapper to take it for an ERM oracle.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = unfitted(estimator)

    @property
    def _is_linear(self) -> bool:
        """Whether it is one of scikit-learn's linear models, perhaps behind scalers."""
        *before, last = (
            step for _, step in getattr(self.estimator, "steps", [("", self.estimator)])
        )
        scales = all(type(step).__name__.endswith("Scaler") for step in before)
        return scales and type(last).__module__.startswith("sklearn.linear_model")

    def __call__(self, contexts: Any, costs: NDArray[np.float64]) -> "_Fitted":
        rows, costs = _rows(contexts), np.asarray(costs)
        means = costs.mean(axis=0)
        if isinstance(rows, np.ndarray) and rows.shape[1] == 0:
            return _Fitted(means, [])
        encode, inputs = None, rows
        if isinstance(rows, list):
            encode = Inputs(self.estimator, rows, None)
            inputs = encode(rows, None)
        if not is_classifier(self.estimator):
            ones = np.ones(len(costs))
            regressors = [fitted(self.estimator, inputs, each, ones) for each in costs.T]
            return _Fitted(means, regressors, encode=encode)
        savings = costs.max(axis=1, keepdims=True) - costs
        saving, labels = np.nonzero(savings)
        if len(saving) == 0:
            return _Fitted(means, [])
        weights = savings[saving, labels]
        classifier = fitted(self.estimator, take(inputs, saving), labels, weights / weights.mean())
        return _Fitted(means, [], classifier, encode)

    def __repr__(self) -> str:
        return f"EstimatorErm({self.estimator!r})"


class _Fitted:
    """A policy. Where a model could not be fitted, the actions' mean costs stand in."""

    encode: Inputs | None = None  # for named features

    def __init__(
        self,
        means: NDArray[np.float64],
        regressors: list[Any],
        classifier: Any = None,
        encode: Inputs | None = None,
    ) -> None:
        self.means, self.regressors, self.classifier = means, regressors, classifier
        self.encode = encode

    def __call__(self, contexts: Any) -> NDArray[np.int64]:
        rows = _rows(contexts)
        inputs: Any = rows
        if self.encode:
            # No context is also the dict with no keys.
            inputs = self.encode(rows if isinstance(rows, list) else [{}] * len(rows), None)
        if self.classifier is not None:
            return np.asarray(self.classifier.predict(inputs), np.int64)
        costs = np.tile(self.means, (len(rows), 1))
        for action, model in enumerate(self.regressors):
            if model is not None:
                costs[:, action] = model.predict(inputs)
        return np.asarray(costs.argmin(axis=1))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # nothing refits its models


def _rows(contexts: Any) -> NDArray[np.float64] | list[Any]:
    """A matrix, or a list of dicts or of sparse rows."""
    held = many_contexts(contexts)
    if isinstance(held, Records):
        return [row or {} for row in held.rows]
    if isinstance(held, FeatureTable | ParsedRecords | SparseRows):
        return [held[row] for row in range(len(held))]
    matrix = np.asarray(held, np.float64)
    return matrix[:, None] if matrix.ndim == 1 else matrix
