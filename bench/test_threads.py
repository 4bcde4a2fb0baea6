"""Two threads against one, on scans that memory does not hold back."""

import functools
import os

import numpy as np
import pytest
from ratios import OURS, Comparison

import oraclecb as ocb

pytestmark = pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")

THREADS = Comparison("Two threads", {"one thread": 1.7}, "cell")
ROUNDS, ACTIONS = 255, 10


def table_losses(rng):
    table = rng.integers(ACTIONS, size=(ROUNDS, 2**15 + 1), dtype=np.uint8)
    history = rng.integers(ACTIONS, size=ROUNDS), *rng.uniform(0.01, 1, (2, ROUNDS))
    return functools.partial(ocb.kernels.policy_losses, table, *history), table.size


def table_variances(rng):
    table = rng.integers(ACTIONS, size=(ROUNDS, 2**15 + 1), dtype=np.uint8)
    weights = rng.dirichlet(np.ones(ACTIONS), ROUNDS)
    return functools.partial(ocb.kernels.policy_variances, table, weights), table.size


def linear_oracle(rng):
    policies = ocb.policies.Linear(rng.normal(size=(10_001, ACTIONS, 8)))
    contexts, costs = rng.normal(size=(ROUNDS, 8)), rng.normal(size=(ROUNDS, ACTIONS))
    return lambda: policies(contexts, costs).index, ROUNDS * len(policies)


CASES = {
    "policy_losses, 8 MiB": table_losses,
    "policy_variances, 8 MiB": table_variances,
    "Linear as an ERM oracle": linear_oracle,
}


@pytest.mark.parametrize(("side", "threads"), [(OURS, 2), ("one thread", 1)])
@pytest.mark.parametrize("case", CASES)
def test_threads(measure, case, side, threads):
    work, cells = CASES[case](np.random.default_rng(0))
    alone = work()
    ocb.set_threads(threads)
    got, _ = measure([THREADS], case, side, work, units=cells, rounds=200)
    np.testing.assert_array_equal(got, alone)
