"""Oracle-efficient contextual bandits on vectorised C++ kernels."""

from oraclecb import kernels, oracles
from oraclecb._config import __version__, show_config
from oraclecb._core import Decision, Decisions
from oraclecb.learners.base import Learner
from oraclecb.learners.squarecb import SquareCB
from oraclecb.simulation import Run, simulate

__all__ = [
    "Decision",
    "Decisions",
    "Learner",
    "Run",
    "SquareCB",
    "__version__",
    "kernels",
    "oracles",
    "show_config",
    "simulate",
]
