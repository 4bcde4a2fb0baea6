"""scikit-learn estimators as oracles. Learners wrap them on their own; sklearn loads on use."""

from oraclecb.estimators._erm import EstimatorErm
from oraclecb.estimators._fitting import is_estimator
from oraclecb.estimators._regression import EstimatorOracle

__all__ = ["EstimatorErm", "EstimatorOracle", "is_estimator"]
