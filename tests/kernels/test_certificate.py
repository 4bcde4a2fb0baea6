import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oraclecb.kernels import certificate, inverse_gap
from tests.helpers import NOT_FINITE, random_mask, refused, spoiled
from tests.kernels.inputs import each_action_count, prediction_rows
from tests.layouts import each_layout
from tests.reference import explore

pytestmark = pytest.mark.simd


@pytest.fixture
def rounds(rng):
    return rng.dirichlet(np.ones(5), 12), rng.random((12, 5))


@pytest.mark.parametrize(
    ("probabilities", "k", "expected"),
    [
        ([11 / 15, 1 / 6, 1 / 10], 5, 0.138182),
        ([11 / 15, 1 / 6, 1 / 10], 2.5, 0.213333),
        ([1, 0, 0], 5, 0.25),
    ],
)
def test_worked_examples(probabilities, k, expected):
    value = certificate(probabilities, [0.2, 0.5, 0.9], k)
    assert isinstance(value, float)
    assert value == pytest.approx(expected, abs=5e-7)


def test_the_closed_form_equals_a_numerical_search(rng):
    for trial in range(40):
        actions = rng.integers(2, 6)
        p, y, k = rng.random(actions), rng.random(actions), 10 ** rng.uniform(-1, 2)
        p[0] *= trial % 2  # an action that is never played
        p /= p.sum()
        searched = explore.certificate_by_search(p, y, k)
        assert explore.certificate(p, y, k) == pytest.approx(searched, abs=1e-10)
        assert certificate(p, y, k) == pytest.approx(searched, abs=1e-10)


@each_action_count
def test_batches_match_the_reference_and_single_rows(rng, actions):
    y = rng.random((7, actions))
    for mask in None, random_mask(rng, 7, actions):
        available = np.ones(y.shape, bool) if mask is None else mask
        p = rng.random(y.shape) * available
        p /= p.sum(axis=1, keepdims=True)
        batch = certificate(p, y, 6, mask=mask)
        for row, flags in enumerate(available):
            expected = explore.certificate(p[row, flags], y[row, flags], 6)
            assert batch[row] == pytest.approx(expected, abs=1e-13)
            assert batch[row] == certificate(p[row], y[row], 6, mask=flags)


def assert_within_bounds(y, gamma):
    actions, p = y.shape[-1], inverse_gap(y, gamma)
    for k, bound in (
        (gamma / 2, max(actions - 1, (3 * actions - 5) / 2) / gamma),
        (gamma / 4, 2 * (actions - 1) / gamma),
    ):
        values = certificate(p, y, k)
        assert np.all(values >= -1e-14)
        assert np.all(values <= bound + 1e-14)


@given(prediction_rows(), st.floats(1e-6, 1e12) | st.floats(1, 1e3))
def test_inverse_gap_stays_within_its_bounds(y, gamma):
    assert_within_bounds(y, gamma)


@pytest.mark.parametrize("actions", [1, 2, 3, 10, 1000])
def test_the_bounds_hold_on_random_and_extreme_rows(rng, actions):
    shape = 50, actions
    ends = rng.choice([0, 5e-324, 1e-16, 1 - 1e-16, 1], shape)
    near_ties = 0.5 + 1e-9 * rng.random(shape)
    one_apart = np.eye(1, actions)
    y = np.vstack([rng.random(shape), ends, near_ties, one_apart, 1 - one_apart])
    for gamma in 1e-200, 1e-3, 1, actions, 30 * actions, 1e9, 1e200:
        assert_within_bounds(y, gamma)


@pytest.mark.parametrize("actions", [3, 10])
def test_the_bound_behind_the_theory_setting_is_tight(actions):
    # The worst case: every gap is large against 1 / gamma, and no true loss is clipped.
    y, gamma = np.r_[0.5, np.full(actions - 1, 0.6)], 1e6
    value = certificate(inverse_gap(y, gamma), y, gamma / 4)
    assert value == pytest.approx(2 * (actions - 1) / gamma, rel=1e-3)


@each_layout
def test_layouts(rounds, layout):
    assert_array_equal(certificate(*map(layout, rounds), 3), certificate(*rounds, 3))


def test_float32_input_is_accepted(rounds):
    narrow = certificate(*(array.astype(np.float32) for array in rounds), 3)
    assert narrow.dtype == np.float64
    assert_allclose(narrow, certificate(*rounds, 3), atol=1e-6)


def test_leading_axes_are_kept(rounds):
    stacked = certificate(*(array.reshape(3, 4, 5) for array in rounds), 3)
    assert_array_equal(stacked, certificate(*rounds, 3).reshape(3, 4))
    assert certificate(*(array[:0] for array in rounds), 3).shape == (0,)


def test_out_is_filled_and_returned_or_left_untouched(rounds):
    p, y = rounds
    out = np.zeros(24)[::2]
    with refused("probabilities", 11):
        certificate(spoiled(p, 11, 0), y, 3, out=out)
    assert not out.any()
    assert certificate(p, y, 3, out=out) is out
    assert_array_equal(out, certificate(p, y, 3))


@pytest.mark.parametrize("value", NOT_FINITE)
def test_a_bad_prediction_names_its_row(rounds, value):
    with refused("predictions", 7):
        certificate(rounds[0], spoiled(rounds[1], (7, 4), value), 3)


@pytest.mark.parametrize("row", [[np.nan, 1, 0, 0, 0], [-0.5, 1, 0.5, 0, 0], [0.3] * 5])
def test_a_bad_distribution_names_its_row(rounds, row):
    with refused("probabilities", 7):
        certificate(spoiled(rounds[0], 7, np.array(row)), rounds[1], 3)


def test_a_masked_action_cannot_have_probability(rounds):
    with refused("probabilities", 7):
        certificate(*rounds, 3, mask=spoiled(np.ones((12, 5), bool), (7, 2), False))


@pytest.mark.parametrize("k", [0, -1, *NOT_FINITE])
def test_k_must_be_positive(rounds, k):
    with refused("k"):
        certificate(*rounds, k)


def test_shapes_must_agree(rounds):
    with refused("probabilities"):
        certificate(rounds[0][1:], rounds[1], 3)
    with refused("out"):
        certificate(*rounds, 3, out=np.zeros(5))
