"""The learners and oracles under test. One line here runs the whole battery on a new one."""

from functools import partial

import pytest

from oraclecb import SquareCB
from oraclecb.oracles import SGD, Ridge
from tests.battery.case import Case, integers, nothing
from tests.python_oracles import Averages


def square(**settings):
    return partial(SquareCB, **settings)


def over_averages(actions, **common):
    return SquareCB(actions, Averages(), **common)


RAW = {"feature_units": False, "outcome_units": False}

CASES = [
    Case("SquareCB", SquareCB),
    Case("SquareCB-no-context", SquareCB, nothing),
    Case("SquareCB-log-barrier", square(oracle=Ridge(), distribution="log_barrier")),
    Case("SquareCB-SGD", square(oracle=SGD())),
    Case("SquareCB-VAW", square(oracle=Ridge(vaw=True))),
    Case("SquareCB-raw-Ridge", square(oracle=Ridge(standardize=False), gamma=30), **RAW),
    Case("SquareCB-Python", over_averages, integers, native=False, **RAW),
]


def cases(wanted=lambda case: True):
    """Run a test on each case, or on those that `wanted` picks."""
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case.name)


each_case = cases()
