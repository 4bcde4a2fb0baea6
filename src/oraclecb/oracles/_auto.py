"""The oracles that weigh several models."""

from oraclecb.oracles._base import UncertainOracle


class _Ensemble(UncertainOracle):
    _optimistic = True

    @property
    def weights(self) -> dict[str, float]:
        """Each model's share of a prediction, by name. Empty before the first outcome."""
        return self._ensemble()[0]

    @property
    def changes(self) -> list[int]:
        """The changes that it has detected, each as the number of outcomes that came before it."""
        return self._ensemble()[1]


class Auto(_Ensemble):
    """An average of online regressors, weighted by how well they have predicted. No settings.

    The regressors are each action's mean, Bayesian ridge regressions, a Kalman filter, boosted
    trees, nearest neighbours and a model of the actions' features. When outcomes turn persistently
    worse than predicted, a fresh copy starts beside the old one, and the better of the two is kept.
    The units of features and outcomes do not matter, and memory is bounded.

    With `gamma="auto"`, it also steers exploration towards the actions that it knows least.
    """

    def __init__(self) -> None:
        self._build("auto")


class BoostedTrees(_Ensemble):
    """Boosted regression trees on histograms, refitted as outcomes come. No settings.

    They suit effects that come in segments and thresholds. They split on the context's first 4,096
    columns, and remember up to 65,536 outcomes. Change, outliers and the actions' features are
    handled as in `Auto`, which has such trees among its models.
    """

    def __init__(self) -> None:
        self._build("boosted_trees")
