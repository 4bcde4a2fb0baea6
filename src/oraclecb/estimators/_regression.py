"""An estimator as a regression oracle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb.estimators._fitting import even_draws, fitted, is_classifier, unfitted, weighted
from oraclecb.estimators._inputs import Inputs

_SHARED = None  # the key of the model that actions with features share


class EstimatorOracle:
    """A scikit-learn regressor or classifier, or a pipeline that ends in one.

    Each action gets a clone, except that actions with features share one, which sees the context,
    the features and their products. With `partial_fit`, a clone learns each outcome at once.
    Otherwise all outcomes are kept, and it is refitted whenever they have grown by a quarter.
    A classifier learns the loss as the chance of class 1. Until a clone can be fitted, its action's
    mean loss stands in.

    Attributes:
        estimator: The unfitted clone that the others are made from.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = unfitted(estimator)
        self._fits: dict[Any, _Fit] = {}
        self._holds = 0

    @property
    def models(self) -> dict[Any, Any]:
        """The fitted clones, by action id; the shared one is under None."""
        return {key: fit.model for key, fit in self._fits.items() if fit.model is not None}

    def predict(self, context: Any, actions: Sequence[Any]) -> NDArray[np.float64]:
        """Each action's predicted loss: (N,)."""
        contexts: Any = context[None] if isinstance(context, np.ndarray) else [context]
        losses: NDArray[np.float64] = self.predict_batch(contexts, actions)[0]
        return losses

    def predict_batch(self, contexts: Sequence[Any], actions: Sequence[Any]) -> NDArray[np.float64]:
        """The same for n contexts, with one call of each model: (n, N)."""
        losses = np.empty((len(contexts), len(actions)))
        described = [at for at, action in enumerate(actions) if _key(action) is _SHARED]
        for at, action in enumerate(actions):
            fit = self._fits.get(_key(action))
            losses[:, at] = (
                0.5 if fit is None or _key(action) is _SHARED else fit.predict(contexts, None)
            )
        if described and _SHARED in self._fits:
            features = [actions[at].features for at in described] * len(contexts)
            repeated = [context for context in contexts for _ in described]
            shared = np.broadcast_to(self._fits[_SHARED].predict(repeated, features), len(features))
            losses[:, described] = shared.reshape(len(contexts), -1)
        return losses

    def update(self, context: Any, action: Any, loss: float, weight: float = 1.0) -> None:
        """Learn one outcome."""
        key = _key(action)
        fit = self._fits.get(key) or self._fits.setdefault(key, _Fit(self.estimator))
        fit.rows.append((context, action.features if key is _SHARED else None, loss, weight))
        if self._holds == 0:
            try:
                fit.catch_up()
            except BaseException:
                fit.rows.pop()
                raise

    def _hold(self) -> None:
        """Outcomes are only collected until `_release`, and then reach each model together."""
        self._holds += 1

    def _release(self, whole: bool = False) -> None:
        self._holds -= 1
        for fit in self._fits.values() if self._holds == 0 or whole else ():
            fit.catch_up(whole)

    def __repr__(self) -> str:
        return f"EstimatorOracle({self.estimator!r})"


def _key(action: Any) -> Any:
    return getattr(action, "id", action) if getattr(action, "features", None) is None else _SHARED


class _Fit:
    """One clone, and the outcomes that it may still need."""

    def __init__(self, estimator: Any) -> None:
        self.model: Any = None
        self.rows: list[tuple[Any, Any, float, float]] = []
        self._estimator, self._classifies = estimator, is_classifier(estimator)
        self._online = hasattr(estimator, "partial_fit")
        self._inputs: Any = None
        self._learned, self._mean = 0, 0.5

    def predict(self, contexts: Sequence[Any], features: Sequence[Any] | None) -> Any:
        if self.model is None:
            return self._mean
        inputs = self._inputs(contexts, features)
        if not self._classifies:
            return self.model.predict(inputs)
        if hasattr(self.model, "predict_proba"):
            # Naive Bayes gives NaN until it has seen both classes vary.
            with np.errstate(all="ignore"):
                return np.nan_to_num(self.model.predict_proba(inputs)[:, -1], nan=self._mean)
        if hasattr(self.model, "decision_function"):
            return (1 + np.tanh(self.model.decision_function(inputs))) / 2
        return self.model.predict(inputs)

    def catch_up(self, whole: bool = False) -> None:
        """Learn what is due: up to the last epoch's end or, if `whole`, everything."""
        count = len(self.rows) if whole or self._online else self._learned
        while count + count // 4 < len(self.rows):
            count += count // 4 + 1
        if count == (0 if self._online else self._learned):
            return
        contexts, described, outcomes, counts = zip(*self.rows[:count], strict=True)
        features = None if described[0] is None else described
        losses, weights = np.array(outcomes), np.array(counts)
        # A loss between 0 and 1 is class 1 with that chance.
        draws = even_draws(self._learned if self._online else 0, count)
        targets = (losses > draws).astype(np.int64) if self._classifies else losses
        if self._online:
            self._step(contexts, features, targets, weights)
            self.rows, self._learned = [], self._learned + count
            return
        inputs = Inputs(self._estimator, contexts, features)
        model = fitted(self._estimator, inputs(contexts, features), targets, weights)
        self.model, self._inputs, self._learned = model, inputs, count
        self._mean = float((losses @ weights + 0.5) / (weights.sum() + 1))

    def _step(
        self, contexts: Any, features: Any, targets: NDArray[Any], weights: NDArray[Any]
    ) -> None:
        inputs = self._inputs or Inputs(self._estimator, contexts, features)
        model = unfitted(self._estimator) if self.model is None else self.model
        rows, targets, options = weighted(model, inputs(contexts, features), targets, weights)
        model.partial_fit(
            rows, targets, **options, **({"classes": [0, 1]} if self._classifies else {})
        )
        self.model, self._inputs = model, inputs
