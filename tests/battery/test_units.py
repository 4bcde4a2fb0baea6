"""Units do not matter."""

import functools

import numpy as np
import pytest

import oraclecb as ocb
from tests.battery.cases import cases
from tests.helpers import linear_problem, regret_share

ROUNDS = 4000
TIMES = 1.7e9 + 60.0 * np.arange(ROUNDS)
RESHAPINGS = {
    "timestamp twice": lambda x: np.column_stack([x, TIMES, TIMES]),
    "constant columns": lambda x: np.column_stack([x, np.zeros(ROUNDS), np.full(ROUNDS, 1e9)]),
    "duplicate columns": lambda x: np.column_stack([x, x]),
    "one column times 1e6": lambda x: x * [1e6, 1, 1, 1, 1],
    "one column over 1e6": lambda x: x * [1e-6, 1, 1, 1, 1],
    "far from zero": lambda x: x + 1e9,
}


@functools.cache
def mean_share(case, reshape=np.asarray):
    """Regret as a share of uniform play's, averaged over worlds: one run varies threefold."""
    shares = []
    for seed in range(30):
        contexts, means, losses = linear_problem(np.random.default_rng(seed), ROUNDS)
        run = ocb.simulate(case.new(seed=seed), reshape(contexts), losses=losses, means=means)
        shares.append(regret_share(run, means))
    return np.mean(shares)


@cases(lambda case: case.has_features and case.feature_units)
@pytest.mark.parametrize("reshape", RESHAPINGS.values(), ids=list(RESHAPINGS))
def test_the_units_of_features(case, reshape):
    plain = mean_share(case)
    assert plain < 0.4
    assert mean_share(case, reshape) < plain + 0.1


@cases(lambda case: case.outcome_units)
@pytest.mark.parametrize("offset", [0, 0.5, 0.999])
def test_outcomes_a_thousand_times_smaller_than_the_bounds(case, offset):
    contexts, losses = case.problem(ROUNDS)

    def excess(outcomes):
        runs = (ocb.simulate(case.new(seed=seed), contexts, losses=outcomes) for seed in range(4))
        regret = np.mean([run.regret() for run in runs])
        return regret / (outcomes.mean() - outcomes.min(axis=1).mean())

    assert excess(offset + losses / 1000) < excess(losses) + 0.05
