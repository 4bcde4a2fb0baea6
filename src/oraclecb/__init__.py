"""Oracle-efficient contextual bandits on vectorised C++ kernels."""

from importlib import import_module
from typing import TYPE_CHECKING

from oraclecb import _platform, kernels, oracles, policies
from oraclecb._config import __version__, get_include, set_threads, show_config
from oraclecb._core import Decision, Decisions, Ranking, Rankings
from oraclecb.data import interval_log as _interval_log  # noqa: F401
from oraclecb.data import ranking_log as _ranking_log  # noqa: F401
from oraclecb.data.actions import Interval
from oraclecb.data.log import Log
from oraclecb.learners.base import Learner, load
from oraclecb.learners.cover import Cover
from oraclecb.learners.elimination import (
    ILOVETOCONBANDITS,
    PolicyElimination,
    SoftPolicyElimination,
)
from oraclecb.learners.epsilon_greedy import EpsilonGreedy
from oraclecb.learners.exp4 import EXP4
from oraclecb.learners.falcon import FALCON
from oraclecb.learners.gaps import FastCB, Softmax
from oraclecb.learners.mixture import Solution
from oraclecb.learners.squarecb import SquareCB
from oraclecb.learners.uncertain import LinUCB, ThompsonSampling
from oraclecb.serving import Pending
from oraclecb.simulation import Run, simulate
from oraclecb.storage import migration as _migration

if TYPE_CHECKING:
    from oraclecb import adapters, estimators, parallel
    from oraclecb.evaluation import Estimate, compare, compare_actions, evaluate, replay
    from oraclecb.readers import read_log
    from oraclecb.reports import report
else:

    def __getattr__(name: str) -> object:
        """What a live service does not need loads on first use, so that it starts quickly."""
        if name in ("adapters", "capi", "estimators", "parallel", "plots"):
            return import_module(f"oraclecb.{name}")
        if name in __all__:
            home = {"read_log": "readers", "report": "reports"}.get(name, "evaluation")
            return globals().setdefault(name, getattr(import_module(f"oraclecb.{home}"), name))
        raise AttributeError(f"module 'oraclecb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def _finish_imports() -> None:
    """A child forked while another thread imports a module would wait for it for ever."""
    for name in (
        "_json",
        "evaluation",
        "readers",
        "reports",
        "storage.model_file",
    ):
        import_module(f"oraclecb.{name}")


_platform.on_fork(before=_finish_imports)
_migration.alias_moved_names()

__all__ = [
    "EXP4",
    "FALCON",
    "ILOVETOCONBANDITS",
    "Cover",
    "Decision",
    "Decisions",
    "EpsilonGreedy",
    "Estimate",
    "FastCB",
    "Interval",
    "Learner",
    "LinUCB",
    "Log",
    "Pending",
    "PolicyElimination",
    "Ranking",
    "Rankings",
    "Run",
    "SoftPolicyElimination",
    "Softmax",
    "Solution",
    "SquareCB",
    "ThompsonSampling",
    "__version__",
    "adapters",
    "compare",
    "compare_actions",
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
    "report",
    "set_threads",
    "show_config",
    "simulate",
]
