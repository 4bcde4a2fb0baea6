"""Oracle-efficient contextual bandits on vectorised C++ kernels."""

from oraclecb import adapters, estimators, kernels, oracles, parallel, policies
from oraclecb._config import __version__, get_include, set_threads, show_config
from oraclecb._core import Decision, Decisions
from oraclecb.learners.base import Learner, load
from oraclecb.learners.elimination import (
    ILOVETOCONBANDITS,
    PolicyElimination,
    SoftPolicyElimination,
)
from oraclecb.learners.epsilon_greedy import EpsilonGreedy
from oraclecb.learners.exp4 import EXP4
from oraclecb.learners.gaps import FALCON, FastCB, Softmax
from oraclecb.learners.policy import Solution
from oraclecb.learners.squarecb import SquareCB
from oraclecb.learners.uncertain import LinUCB, ThompsonSampling
from oraclecb.logs import Estimate, Log, compare, evaluate, read_log, replay
from oraclecb.simulation import Run, simulate

__all__ = [
    "EXP4",
    "FALCON",
    "ILOVETOCONBANDITS",
    "Decision",
    "Decisions",
    "EpsilonGreedy",
    "Estimate",
    "FastCB",
    "Learner",
    "LinUCB",
    "Log",
    "PolicyElimination",
    "Run",
    "SoftPolicyElimination",
    "Softmax",
    "Solution",
    "SquareCB",
    "ThompsonSampling",
    "__version__",
    "adapters",
    "compare",
    "estimators",
    "evaluate",
    "get_include",
    "kernels",
    "load",
    "oracles",
    "parallel",
    "policies",
    "read_log",
    "replay",
    "set_threads",
    "show_config",
    "simulate",
]
