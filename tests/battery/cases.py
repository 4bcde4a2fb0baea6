"""The learners and oracles under test. One line here runs the whole battery on a new one."""

from functools import cache, partial

import numpy as np
import pytest

from oraclecb import (
    EXP4,
    FALCON,
    ILOVETOCONBANDITS,
    EpsilonGreedy,
    FastCB,
    LinUCB,
    PolicyElimination,
    Softmax,
    SoftPolicyElimination,
    SquareCB,
    ThompsonSampling,
)
from oraclecb.oracles import SGD, Auto, Logistic, Ridge
from tests.battery import classes
from tests.battery.case import (
    Case,
    as_dicts,
    as_sparse,
    catalogue,
    integers,
    nothing,
    vectors,
    wide_vectors,
)
from tests.python_oracles import Averages


def square(**settings):
    return partial(SquareCB, **settings)


@cache
def crowded():
    """An Auto that has played too many other actions to compare them all in each round."""
    oracle, rng = Auto(), np.random.default_rng(0)
    for number, context in enumerate(vectors(rng, 260)):
        oracle.update(context, f"retired {number}", number % 2)
    return oracle


def over_crowded(actions, **common):
    return SquareCB(actions, crowded(), **common)


RAW = {"feature_units": False, "outcome_units": False}
ON_VECTORS = classes.linear, classes.trees, classes.linear_predictors
SHORT_RUN = 10_000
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
        long_run=SHORT_RUN if part in IN_PYTHON else Case.long_run,
        in_python=part in IN_PYTHON,
        new_actions=False,
        fixed_features=part in (classes.linear, classes.linear_predictors),
        # Equal weights on unequal members favour the actions that most of them like.
        starts_uniform=kind not in (EXP4, SquareCB),
        **RAW,
        **traits,
    )


def over_averages(kind, **traits):
    def build(actions, **common):
        return kind(actions, Averages(), **common)

    name = f"{kind.__name__}-Python"
    return Case(name, build, integers, long_run=SHORT_RUN, in_python=True, **RAW, **traits)


def over_an_estimator(actions, **common):
    # Imported here, so that the battery's other processes start without scikit-learn.
    from tests.battery.estimator import HalfMeans

    return SquareCB(actions, HalfMeans(), **common)


def on_real_inputs(oracle):
    """The cases of an oracle on dicts, on sparse rows, and on actions with features."""

    def described(actions, **common):
        return SquareCB(catalogue(range(actions)), oracle(), **common)

    name, plain = f"SquareCB-{oracle.__name__}", square(oracle=oracle())
    # The units of named features have their own tests.
    case = partial(Case, long_run=SHORT_RUN, feature_units=False)
    return [
        case(f"{name}-dicts", plain, hold=as_dicts),
        case(f"{name}-sparse", plain, hold=as_sparse),
        case(f"{name}-action-features", described, offer=catalogue),
    ]


over_policies = partial(over, masks=False, per_call_actions=False, fewest_actions=2)

CASES = [
    Case("SquareCB", SquareCB),
    Case("SquareCB-no-context", SquareCB, nothing),
    Case("SquareCB-wide", SquareCB, wide_vectors, long_run=SHORT_RUN, feature_units=False),
    Case("SquareCB-crowded", over_crowded, fixed_features=True, long_run=SHORT_RUN, **RAW),
    Case("SquareCB-log-barrier", square(oracle=Ridge(), distribution="log_barrier")),
    Case("SquareCB-SGD", square(oracle=SGD())),
    Case("SquareCB-VAW", square(oracle=Ridge(vaw=True))),
    Case("SquareCB-forgetful-Ridge", square(oracle=Ridge(half_life=2000))),
    Case("SquareCB-forgetful-SGD", square(oracle=SGD(half_life=2000))),
    Case("SquareCB-forgetful-Logistic", square(oracle=Logistic(half_life=2000))),
    Case("SquareCB-raw-Ridge", square(oracle=Ridge(standardize=False), gamma=30), **RAW),
    over_averages(SquareCB),
    Case("SquareCB-estimator", over_an_estimator, long_run=SHORT_RUN, in_python=True, **RAW),
    over(SquareCB, classes.table_predictors),
    over(SquareCB, classes.linear_predictors),
    over(SquareCB, classes.python_predictors),
    Case("FastCB", FastCB),
    Case("FastCB-Logistic", partial(FastCB, oracle=Logistic())),
    Case("Softmax", Softmax),
    Case("FALCON", FALCON),
    over_averages(FALCON),
    Case("LinUCB", LinUCB, randomised=False),
    Case("ThompsonSampling", ThompsonSampling),
    over_averages(ThompsonSampling),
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
    *(case for oracle in (Auto, Ridge, SGD, Logistic) for case in on_real_inputs(oracle)),
]


def cases(wanted=lambda case: True):
    """Run a test on each case, or on those that `wanted` picks."""
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case.name)


each_case = cases()
