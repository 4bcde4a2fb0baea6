"""An estimator as a regression oracle."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb.estimators._fitting import is_classifier, unfitted
from oraclecb.estimators._inputs import form
from oraclecb.estimators._model import Fit

_SHARED = None  # the key of the model that actions with features share
_DIVERGED = 1e6  # no fit predicts so many times the largest loss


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
        self._fits: dict[Any, Fit] = {}
        self._action_form: Any = None
        self._holds = 0
        self._kept: dict[int, tuple[Any, Any]] = {}
        self._tickets = 0
        self._prior, self._largest = 0.5, 1.0  # an unplayed action's loss, and the size of any

    @property
    def _classifies(self) -> bool:
        return is_classifier(self.estimator)

    @property
    def models(self) -> dict[Any, Any]:
        """The fitted clones, by action id; the shared one is under None."""
        return {key: fit.model for key, fit in self._fits.items() if fit.model is not None}

    def predict(self, context: Any, actions: Sequence[Any]) -> NDArray[np.float64]:
        """Each action's predicted loss: (N,)."""
        contexts: Any = context[None] if isinstance(context, np.ndarray) else [context]
        # The usual round, kept lean: each action has a regressor that takes the vector.
        calls = []
        for action in actions:
            fit = self._fits.get(action)
            if fit is None or fit.direct is None or getattr(action, "features", None) is not None:
                break
            calls.append(fit.direct)
        else:
            predicted = [call(contexts).item() for call in calls]
            if predicted and abs(predicted[0]) > _DIVERGED * self._largest:
                _refuse_divergence()
            return np.array(predicted)
        losses: NDArray[np.float64] = self.predict_batch(contexts, actions)[0]
        return losses

    def predict_batch(self, contexts: Sequence[Any], actions: Sequence[Any]) -> NDArray[np.float64]:
        """The (n, N) predicted losses for n contexts, from one call of each model."""
        losses = np.empty((len(contexts), len(actions)))
        if losses.size == 0:
            return losses
        described = [at for at, action in enumerate(actions) if _key(action) is _SHARED]
        for at, action in enumerate(actions):
            fit = self._fits.get(_key(action))
            losses[:, at] = (
                self._prior
                if fit is None or fit.is_blank or _key(action) is _SHARED
                else fit.predict(contexts, None)
            )
        if described and _SHARED in self._fits:
            self._check(actions[described[0]].features)
            features = [actions[at].features for at in described] * len(contexts)
            repeated = [context for context in contexts for _ in described]
            shared = np.broadcast_to(self._fits[_SHARED].predict(repeated, features), len(features))
            losses[:, described] = shared.reshape(len(contexts), -1)
        if np.abs(losses).max() > _DIVERGED * self._largest:
            _refuse_divergence()
        return losses

    def update(self, context: Any, action: Any, loss: float, weight: float = 1.0) -> None:
        """Learn one outcome."""
        features = getattr(action, "features", None)
        fit = (self._fits.get(action) if features is None else None) or self._validate(action)
        if not 0 <= loss <= 1:
            # Without bounds, an unplayed action must look good enough to be tried.
            self._prior = min(loss, self._prior if self._largest > 1 else loss)
            self._largest = max(self._largest, 2 * abs(loss), 2)
        fit.add(context, features, loss, weight, self._holds == 0)

    def _keep(self, context: Any, action: Any) -> int:
        """A ticket for an outcome that waits for those of earlier decisions."""
        self._validate(action)
        self._tickets += 1
        self._kept[self._tickets] = context, action
        return self._tickets

    def _update_kept(self, ticket: int, loss: float, weight: float) -> None:
        self.update(*self._kept.pop(ticket), loss, weight)

    def _check(self, features: Any) -> None:
        """One action of another form among the kept outcomes would fail every later fit."""
        if form(features) != self._action_form:
            given, known = _described(form(features)), _described(self._action_form)
            raise ValueError(f"actions have {given}, but earlier ones had {known}")

    def _validate(self, action: Any) -> Fit:
        """Check an action, and return the model that learns its outcomes."""
        key = _key(action)
        if key is _SHARED:
            if key not in self._fits:
                self._action_form = form(action.features)
            self._check(action.features)
        return self._fits.get(key) or self._fits.setdefault(key, Fit(self.estimator))

    def _hold(self) -> None:
        """Outcomes are only collected until `_release`, and then reach each model together."""
        self._holds += 1

    def _release(self) -> None:
        self._holds -= 1
        if self._holds == 0:
            for fit in self._fits.values():
                fit.catch_up()

    def _end_epoch(self, waiting: deque[tuple[Any, ...]], last: tuple[Any, ...]) -> None:
        """Take these outcomes, and fit each model once. After a failure, `last` is left out."""
        self._hold()
        try:
            while waiting:
                self.update(*waiting.popleft())
            own = self._validate(last[1])
            for fit in self._fits.values():
                if fit is not own:
                    fit.catch_up(whole=True)
            self.update(*last)
        finally:
            self._holds -= 1
        own.catch_up_or_retract(whole=True)

    def __getstate__(self) -> dict[str, Any]:
        # Nobody would release a copy that was made during another thread's batch.
        return self.__dict__ | {"_holds": 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_kept": {}, "_tickets": 0, "_prior": 0.5, "_largest": 1.0} | state)

    def __repr__(self) -> str:
        return f"EstimatorOracle({self.estimator!r})"


def _key(action: Any) -> Any:
    return getattr(action, "id", action) if getattr(action, "features", None) is None else _SHARED


def _described(shape: Any) -> str:
    return "named features" if shape is None else f"{shape[-1]} features"


def _refuse_divergence() -> None:
    raise ValueError(
        "the estimator has diverged: it predicts losses far beyond any that it has seen; "
        "scale the features, or lower its learning rate"
    )
