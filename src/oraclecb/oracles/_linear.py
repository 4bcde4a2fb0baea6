"""Oracles with one linear model for each action."""

from oraclecb._configured import Setting
from oraclecb._settings import flag, number
from oraclecb.oracles._base import UncertainOracle


def _half_life(value: float | None) -> float | None:
    return None if value is None else number("half_life", value, 1)


class Ridge(UncertainOracle):
    """Ridge regression for each action, with an intercept, by recursive least squares.

    A round costs O(N d + d^2) for N actions and d features; memory is O(N d^2). With
    `standardize` and more than 64 features, the d^2 part is held in float32.

    Args:
        penalty: The weight of the squared coefficients, against one outcome's squared error.
            The default is 4, or 1 without `standardize`.
        standardize: Scale each feature by its running mean and deviation, clip it to the range
            seen and 5 deviations, and centre the prior on the losses seen, so that no units
            matter. If False, the fit is exactly ridge regression of loss - 1/2 on the raw features
            and a 1.
        vaw: Predict as Vovk, Azoury and Warmuth do, shrinking towards the prior where the context
            is unfamiliar. With `standardize=False` this has a regret bound for any sequence.
            A round then costs O(N d^2).
        half_life: To follow a changing world: an outcome counts half as much once this many more,
            of any action, have been learned. By default nothing is forgotten.
    """

    penalty = Setting[float]()
    standardize = Setting[bool]()
    vaw = Setting[bool]()
    half_life = Setting[float | None]()

    def __init__(
        self,
        *,
        penalty: float | None = None,
        standardize: bool = True,
        vaw: bool = False,
        half_life: float | None = None,
    ) -> None:
        if penalty is None:
            penalty = 4.0 if standardize else 1.0
        self._build(
            "ridge",
            penalty=number("penalty", penalty, 1e-12, 1e12),
            standardize=flag("standardize", standardize),
            vaw=flag("vaw", vaw),
            half_life=_half_life(half_life),
        )


class SGD(UncertainOracle):
    """Linear regression for each action, by adaptive gradient descent on standardised features.

    Each feature has its own decaying rate, and steps are implicit, so none overshoots. The units
    of features and outcomes do not matter. A round and the memory are both O(N d).

    Args:
        learning_rate: A multiplier on the rates, which are otherwise set from the feature count.
        half_life: As for `Ridge`.
    """

    learning_rate = Setting[float]()
    half_life = Setting[float | None]()

    def __init__(self, *, learning_rate: float = 1.0, half_life: float | None = None) -> None:
        rate = number("learning_rate", learning_rate, 1e-6, 1e6)
        self._build("sgd", learning_rate=rate, half_life=_half_life(half_life))


class Logistic(UncertainOracle):
    """Logistic regression for each action on standardised features, by online Newton steps.

    The link runs from the lowest to the highest loss seen, so it suits outcomes with two values,
    such as clicks, in any units. Time and memory are as for `Ridge`.

    Args:
        penalty: The precision of the prior on each coefficient.
        half_life: As for `Ridge`.
    """

    penalty = Setting[float]()
    half_life = Setting[float | None]()

    def __init__(self, *, penalty: float = 2.0, half_life: float | None = None) -> None:
        penalty = number("penalty", penalty, 1e-12, 1e12)
        self._build("logistic", penalty=penalty, half_life=_half_life(half_life))
