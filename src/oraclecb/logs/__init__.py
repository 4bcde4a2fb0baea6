"""Logged decisions, and what they say about other policies."""

from oraclecb.logs._evaluate import compare, evaluate, replay
from oraclecb.logs._intervals import Estimate
from oraclecb.logs._log import Log
from oraclecb.logs._read import read_log

__all__ = ["Estimate", "Log", "compare", "evaluate", "read_log", "replay"]
