"""The scans over policies, beside the obvious Numba loops and a plain read of the same table."""

import functools

import numpy as np
import pytest
from ratios import OURS, Comparison

from oraclecb import kernels

numba = pytest.importorskip("numba")

ROUNDS, POLICIES = 1001, 2**20 + 1
COUNTS = [2, 3, 10, 16, 100, 1000]
LOSSES = Comparison("policy_losses", {"Numba": 2, "read": 0.8}, "cell")
VARIANCES = Comparison("policy_variances", {"Numba": 8, "read": 0.8}, "cell")
WIDE_VARIANCES = Comparison("policy_variances, many actions", {"Numba": 2, "read": 0.8}, "cell")
WEIGHTS = Comparison("exp_weights", {"Numba": 5}, "policy")
WIDE_WEIGHTS = Comparison("exp_weights, many actions", {"Numba": 2}, "policy")


@numba.njit(fastmath=True)
def losses_loop(table, played, losses, probabilities):
    rounds, policies = table.shape
    out = np.zeros(policies)
    for j in range(rounds):
        action, cost = played[j], losses[j] / probabilities[j]
        for f in range(policies):
            out[f] += cost if table[j, f] == action else 0.0
    return out / rounds


@numba.njit(fastmath=True)
def variances_loop(table, weights):
    rounds, policies = table.shape
    out = np.zeros(policies)
    for j in range(rounds):
        inverse = 1 / weights[j]
        for f in range(policies):
            out[f] += inverse[table[j, f]]
    return out / rounds


@numba.njit(fastmath=True)
def weights_loop(losses, eta, advice, actions):
    least, out = losses.min(), np.zeros(actions)
    for f in range(len(losses)):
        out[advice[f]] += np.exp(-eta * (losses[f] - least))
    return out / out.sum()


def plain_read(table, *_):
    return table.max()


def codes(rng, actions, count):
    return rng.integers(actions, size=count, dtype=np.uint8 if actions <= 256 else np.uint16)


@pytest.fixture(scope="module", params=COUNTS)
def actions(request):
    return request.param


@pytest.fixture(scope="module")
def table(actions):
    # Copying windows of one random row is far quicker than drawing 10^9 cells.
    row = codes(np.random.default_rng(0), actions, POLICIES + ROUNDS - 1)
    return np.lib.stride_tricks.sliding_window_view(row, POLICIES).copy()


@pytest.mark.parametrize("side", [OURS, "Numba", "read"])
def test_policy_losses(measure, table, actions, side):
    rng = np.random.default_rng(1)
    # No loss is 0, since the kernel would skip that round.
    history = codes(rng, actions, ROUNDS), *rng.uniform(0.01, 1, (2, ROUNDS))
    sides = {OURS: kernels.policy_losses, "Numba": losses_loop, "read": plain_read}
    work = functools.partial(sides[side], table, *history)
    got, _ = measure([LOSSES], f"N = {actions}", side, work, units=table.size, rounds=5)
    if side == OURS:
        np.testing.assert_allclose(got, losses_loop(table, *history), rtol=1e-6)


@pytest.mark.parametrize("side", [OURS, "Numba", "read"])
def test_policy_variances(measure, table, actions, side):
    weights = 0.9 * np.random.default_rng(2).dirichlet(np.ones(actions), ROUNDS) + 0.1 / actions
    comparison = VARIANCES if actions <= 16 else WIDE_VARIANCES
    sides = {OURS: kernels.policy_variances, "Numba": variances_loop, "read": plain_read}
    work = functools.partial(sides[side], table, weights)
    got, _ = measure([comparison], f"N = {actions}", side, work, units=table.size, rounds=4)
    if side == OURS:
        np.testing.assert_allclose(got, variances_loop(table, weights), rtol=1e-6)


@pytest.mark.parametrize("side", [OURS, "Numba"])
def test_exp_weights(measure, actions, side):
    rng = np.random.default_rng(3)
    arguments = rng.uniform(0, 100, POLICIES), 0.1, codes(rng, actions, POLICIES), actions
    comparison = WEIGHTS if actions <= 16 else WIDE_WEIGHTS
    work = functools.partial(kernels.exp_weights if side == OURS else weights_loop, *arguments)
    got, _ = measure([comparison], f"N = {actions}", side, work, units=POLICIES, rounds=30)
    np.testing.assert_allclose(got, weights_loop(*arguments), rtol=1e-6)
