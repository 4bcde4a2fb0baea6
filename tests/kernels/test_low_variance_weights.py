import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oraclecb.kernels import low_variance_weights
from tests.helpers import NOT_FINITE, refused, spoiled
from tests.kernels.inputs import each_lookup_width, random_table
from tests.layouts import LAYOUTS
from tests.reference import scans

pytestmark = pytest.mark.simd


def assert_solves(table, actions, rho, penalty):
    indices, weights = low_variance_weights(table, actions, rho, penalty)
    assert (np.diff(indices) > 0).all()
    assert (weights > 0).all()
    assert len(indices) <= scans.step_bound(actions, rho)
    penalty = np.zeros(table.shape[1]) if penalty is None else penalty
    slack_a, slack_b = scans.slacks(table, actions, rho, penalty, indices, weights)
    assert slack_a >= -1e-12 * actions
    assert (slack_b >= -1e-5 * (2 * actions + penalty)).all()


@pytest.mark.parametrize(
    ("penalty", "expected", "played"),
    [
        ([0, 0], [0.260852, 0.260852], [0.715234, 0.284766]),
        ([0, 10], [0.260852, 0.036111], [0.9175, 0.0825]),
    ],
)
def test_worked_examples(penalty, expected, played):
    table = np.array([[0, 1]], np.uint8)
    indices, weights = low_variance_weights(table, 2, 0.1, penalty)
    assert indices.tolist() == [0, 1]
    assert_allclose(weights, expected, atol=1e-6)
    weights[0] += 1 - weights.sum()
    assert_allclose(scans.smoothed(table, weights, 2, 0.1)[0], played, atol=1e-6)


@each_lookup_width
def test_both_constraints_pass_a_full_scan(rng, actions):
    for rounds, policies, rho in (1, 1, 0.3), (3, 131, 0.1), (23, 67, 0.01), (5, 301, 1e-6):
        table = random_table(rng, rounds, policies, actions)
        for penalty in None, rng.random(policies) ** 4 * actions / rho:
            assert_solves(table, actions, rho, penalty)


def test_a_rare_policy_among_many_copies_of_another_is_covered():
    table = np.zeros((9, 20_001), np.uint8)
    table[:, -1] = 1
    assert low_variance_weights(table, 2, 0.01)[0].tolist() == [0, 20_000]


def test_nothing_is_needed_when_half_the_play_is_uniform(rng):
    indices, weights = low_variance_weights(random_table(rng, 9, 50, 3), 3, 0.5)
    assert indices.shape == weights.shape == (0,)


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"list", "big-endian"}))
def test_the_layout_changes_nothing(rng, layout):
    table = random_table(rng, 19, 301, 5, "uint16")
    held = LAYOUTS[layout](table)
    assert_array_equal(low_variance_weights(held, 5, 0.1), low_variance_weights(table, 5, 0.1))


def test_bad_input(rng):
    table = random_table(rng, 9, 50, 3)
    for rho in *NOT_FINITE, 0, 0.51:
        with refused("rho"):
            low_variance_weights(table, 3, rho)
    for value in *NOT_FINITE, -1:
        with refused("penalty", 7):
            low_variance_weights(table, 3, 0.1, spoiled(np.zeros(50), 7, value))
    with refused("penalty"):
        low_variance_weights(table, 3, 0.1, np.zeros(49))
    with refused("table", 4):
        low_variance_weights(spoiled(table, (4, 49), 3), 3, 0.1)
    with refused("table"):
        low_variance_weights(table[:, :0], 3, 0.1)
