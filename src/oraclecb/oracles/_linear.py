"""Oracles with one linear model for each action."""

from oraclecb._settings import Setting, flag, number
from oraclecb.oracles._base import Oracle


class Ridge(Oracle):
    """Ridge regression for each action, with an intercept, by recursive least squares.

    A round costs O(N d + d^2) for N actions and d features; memory is O(N d^2).

    Args:
        penalty: The weight of the squared coefficients, against one outcome's squared error.
            The default is 4, or 1 without `standardize`.
        standardize: Scale each feature by its running mean and deviation, clip it at 5
            deviations and centre the prior on the losses seen, so that no units matter. If
            False, the fit is exactly ridge regression of loss - 1/2 on the raw features and a 1.
        vaw: Predict as Vovk, Azoury and Warmuth do, shrinking towards the prior where the context
            is unfamiliar. With `standardize=False` this has a regret bound for any sequence.
            A round then costs O(N d^2).
    """

    penalty = Setting[float]()
    standardize = Setting[bool]()
    vaw = Setting[bool]()

    def __init__(
        self, *, penalty: float | None = None, standardize: bool = True, vaw: bool = False
    ):
        if penalty is None:
            penalty = 4.0 if standardize else 1.0
        self._settings = {
            "penalty": number("penalty", penalty, 1e-12, 1e12),
            "standardize": flag("standardize", standardize),
            "vaw": flag("vaw", vaw),
        }
        self._assemble("ridge", self._settings)


class SGD(Oracle):
    """Linear regression for each action, by adaptive gradient descent on standardised features.

    Each feature has its own decaying rate, and steps are implicit, so none overshoots. The units
    of features and outcomes do not matter. A round and the memory are both O(N d).

    Args:
        learning_rate: A multiplier on the rates, which are otherwise set from the feature count.
    """

    learning_rate = Setting[float]()

    def __init__(self, *, learning_rate: float = 1.0):
        self._settings = {"learning_rate": number("learning_rate", learning_rate, 1e-6, 1e6)}
        self._assemble("sgd", self._settings)


class RidgeOrSGD(Oracle):
    """`Ridge`, or `SGD` where the first context has over 300 features or Ridge would pass 1 GB."""

    def __init__(self) -> None:
        self._settings = {}
        self._assemble("by_width", {**Ridge()._settings, **SGD()._settings})
