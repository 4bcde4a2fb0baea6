"""An estimator as an ERM oracle."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oraclecb.estimators._fitting import fitted, is_classifier, unfitted


class EstimatorErm:
    """An approximate ERM oracle, by reduction to a scikit-learn regressor or classifier.

    A regressor is fitted to each action's costs, and the policy takes the least prediction.
    A classifier is fitted once, with each action as a label that weighs what it saves over the
    context's costliest action. Contexts are vectors; an integer is one feature.

    `ILOVETOCONBANDITS` wraps an estimator in this by itself. `EpsilonGreedy` takes a bare estimator
    for a regression oracle, and needs this wrapper to take it for an ERM oracle.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = unfitted(estimator)

    def __call__(self, contexts: Any, costs: NDArray[np.float64]) -> "_Fitted":
        inputs, costs = _matrix(contexts), np.asarray(costs)
        means = costs.mean(axis=0)
        if inputs.shape[1] == 0:
            return _Fitted(means, [])
        if not is_classifier(self.estimator):
            ones = np.ones(len(costs))
            return _Fitted(means, [fitted(self.estimator, inputs, each, ones) for each in costs.T])
        savings = costs.max(axis=1, keepdims=True) - costs
        rows, labels = np.nonzero(savings)
        if len(rows) == 0:
            return _Fitted(means, [])
        weights = savings[rows, labels]
        return _Fitted(
            means, [], fitted(self.estimator, inputs[rows], labels, weights / weights.mean())
        )

    def __repr__(self) -> str:
        return f"EstimatorErm({self.estimator!r})"


class _Fitted:
    """A policy. Where a model could not be fitted, the actions' mean costs stand in."""

    def __init__(
        self, means: NDArray[np.float64], regressors: list[Any], classifier: Any = None
    ) -> None:
        self.means, self.regressors, self.classifier = means, regressors, classifier

    def __call__(self, contexts: Any) -> NDArray[np.int64]:
        inputs = _matrix(contexts)
        if self.classifier is not None:
            return np.asarray(self.classifier.predict(inputs), np.int64)
        costs = np.tile(self.means, (len(inputs), 1))
        for action, model in enumerate(self.regressors):
            if model is not None:
                costs[:, action] = model.predict(inputs)
        return np.asarray(costs.argmin(axis=1))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # nothing refits its models


def _matrix(contexts: Any) -> NDArray[np.float64]:
    rows = np.asarray(contexts, np.float64)
    return rows[:, None] if rows.ndim == 1 else rows
