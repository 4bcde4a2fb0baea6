"""IPS with its interval on ten million rows, beside the NumPy expression."""

import functools
import tracemalloc

import numpy as np
import pytest
from ratios import OURS, Comparison

import oraclecb as ocb

ROWS = 10**7
TABLE = Comparison("IPS with its interval", {"NumPy": 2}, "row")


@pytest.fixture(scope="module", params=[2, 10])
def inputs(request):
    rng, actions = np.random.default_rng(0), request.param
    policy = np.tile(rng.dirichlet([1] * actions, 1000), (ROWS // 1000, 1))
    action, probability = rng.integers(actions, size=ROWS), np.full(ROWS, 1 / actions)
    return policy, ocb.Log(None, action, probability=probability, reward=rng.random(ROWS))


def with_oraclecb(policy, log):
    found = ocb.evaluate(policy, log, method="ips")
    return found.value, found.low, found.high


def with_numpy(policy, log):
    terms = policy[np.arange(ROWS), log.index] / log.probability * log.reward
    value, margin = terms.mean(), 1.96 * terms.std() / ROWS**0.5
    return value, value - margin, value + margin


SIDES = {OURS: with_oraclecb, "NumPy": with_numpy}


@pytest.mark.parametrize("side", SIDES)
def test_ips(measure, inputs, side):
    work, case = functools.partial(SIDES[side], *inputs), f"N = {inputs[0].shape[1]}"
    found, timing = measure([TABLE], case, side, work, units=ROWS, rounds=5)
    np.testing.assert_allclose(found, with_numpy(*inputs), rtol=1e-5)
    tracemalloc.start()
    work()
    timing.remark = f"{tracemalloc.get_traced_memory()[1] / 2**20:,.0f} MiB"
    tracemalloc.stop()
