"""Regression oracles: online predictors of each action's loss."""

from oraclecb._action import Action
from oraclecb.oracles._base import Oracle, RegressionOracle
from oraclecb.oracles._linear import SGD, Ridge

__all__ = ["SGD", "Action", "Oracle", "RegressionOracle", "Ridge"]
