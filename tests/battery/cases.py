"""The learners and oracles under test. One line here runs the whole battery on a new one."""

from functools import partial

import pytest

from oraclecb import (
    EXP4,
    ILOVETOCONBANDITS,
    EpsilonGreedy,
    PolicyElimination,
    SoftPolicyElimination,
    SquareCB,
)
from oraclecb.oracles import SGD, Ridge
from tests.battery import classes
from tests.battery.case import Case, integers, nothing, vectors
from tests.python_oracles import Averages


def square(**settings):
    return partial(SquareCB, **settings)


def over_averages(actions, **common):
    return SquareCB(actions, Averages(), **common)


RAW = {"feature_units": False, "outcome_units": False}
ON_VECTORS = classes.linear, classes.trees, classes.linear_predictors
IN_PYTHON = classes.experts, classes.hedged_experts, classes.python_erm, classes.python_predictors


def over(kind, part, **traits):
    """The case of a learner over a class from `classes`."""

    def build(actions, **common):
        if kind in (EXP4, PolicyElimination, SoftPolicyElimination):
            return kind(part(actions), **common)
        return kind(actions, part(actions), **common)

    return Case(
        f"{kind.__name__}-{part.__name__}",
        build,
        vectors if part in ON_VECTORS else integers,
        native=part not in IN_PYTHON,
        new_actions=False,
        fixed_features=part in (classes.linear, classes.linear_predictors),
        # Equal weights on unequal members favour the actions that most of them like.
        starts_uniform=kind not in (EXP4, SquareCB),
        **RAW,
        **traits,
    )


over_policies = partial(over, masks=False, per_call_actions=False, fewest_actions=2)

CASES = [
    Case("SquareCB", SquareCB),
    Case("SquareCB-no-context", SquareCB, nothing),
    Case("SquareCB-log-barrier", square(oracle=Ridge(), distribution="log_barrier")),
    Case("SquareCB-SGD", square(oracle=SGD())),
    Case("SquareCB-VAW", square(oracle=Ridge(vaw=True))),
    Case("SquareCB-raw-Ridge", square(oracle=Ridge(standardize=False), gamma=30), **RAW),
    Case("SquareCB-Python", over_averages, integers, native=False, **RAW),
    over(SquareCB, classes.table_predictors),
    over(SquareCB, classes.linear_predictors),
    over(SquareCB, classes.python_predictors),
    Case("EpsilonGreedy", EpsilonGreedy),
    over_policies(EpsilonGreedy, classes.trees),
    over_policies(EXP4, classes.table),
    over_policies(EXP4, classes.linear),
    over_policies(EXP4, classes.hedged_experts),
    over_policies(PolicyElimination, classes.linear),
    over_policies(SoftPolicyElimination, classes.table),
    over_policies(SoftPolicyElimination, classes.experts),
    over_policies(ILOVETOCONBANDITS, classes.trees),
    over_policies(ILOVETOCONBANDITS, classes.python_erm),
]


def cases(wanted=lambda case: True):
    """Run a test on each case, or on those that `wanted` picks."""
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case.name)


each_case = cases()
