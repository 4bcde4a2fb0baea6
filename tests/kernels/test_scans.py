"""`policy_losses`, `policy_variances` and `exp_weights`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oraclecb import kernels
from tests.helpers import NOT_FINITE, assert_distributions, refused, spoiled
from tests.kernels.inputs import each_lookup_width, random_table, scan_arguments
from tests.layouts import LAYOUTS, each_layout, read_only
from tests.reference import scans

pytestmark = pytest.mark.simd
each_scan = pytest.mark.parametrize("name", ["policy_losses", "policy_variances", "exp_weights"])
each_cell_type = pytest.mark.parametrize("dtype", ["uint8", "uint16"])


def assert_accurate(name, **arguments):
    result = getattr(kernels, name)(**arguments)
    assert result.dtype == np.float64
    assert_allclose(result, getattr(scans, name)(**arguments), rtol=1e-6, err_msg=name)
    return result


def small(rng, name):
    return scan_arguments(rng, random_table(rng, 21, 301, 5), 5)[name]


@each_lookup_width
def test_odd_sizes_match_the_reference(rng, actions):
    for dtype in None, "uint16":
        for shape in (1, 1), (3, 15), (7, 63), (8, 128), (9, 129), (65, 257), (17, 4099):
            table = random_table(rng, *shape, actions, dtype)
            for name, arguments in scan_arguments(rng, table, actions).items():
                assert_accurate(name, **arguments)


@each_cell_type
@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"list", "big-endian"}))
@pytest.mark.parametrize("actions", [5, 100])
def test_the_layout_of_the_table_changes_nothing(rng, dtype, layout, actions):
    table = random_table(rng, 19, 1301, actions, dtype)
    for name, arguments in scan_arguments(rng, table, actions).items():
        key = "advice" if name == "exp_weights" else "table"
        held = arguments | {key: LAYOUTS[layout](arguments[key])}
        assert_array_equal(getattr(kernels, name)(**held), assert_accurate(name, **arguments))


@each_scan
@each_layout
def test_the_layout_of_the_other_arrays_changes_nothing(rng, name, layout):
    arguments, kernel = small(rng, name), getattr(kernels, name)
    held = {key: layout(a) for key, a in arguments.items() if key != "table" and np.ndim(a)}
    assert_array_equal(kernel(**arguments | held), kernel(**arguments))


@pytest.mark.parametrize("actions", [2, 17])
def test_errors_do_not_build_up_over_many_rounds(rng, actions):
    table = random_table(rng, 100_003, 19, actions)
    table[:, 0] = 0
    for name, arguments in scan_arguments(rng, table, actions).items():
        assert_accurate(name, **arguments)
    # Equal terms round the same way every time.
    same = np.full(len(table), 0.1)
    assert_accurate("policy_variances", table=table, weights=np.outer(3 * same, [1] * actions))
    assert_accurate(
        "policy_losses", table=table, played=table[:, 0], losses=same, probabilities=7 * same
    )


@pytest.mark.parametrize("decades", [6, 30, 59, 61, 150])
@pytest.mark.parametrize("rounds", [2, 70])
def test_extreme_probabilities_and_losses(rng, decades, rounds):
    table = random_table(rng, rounds, 203, 4)
    tiny = 10.0 ** -rng.uniform(0, decades, (rounds, 4))
    tiny[:2, 0] = 1, 10.0**-decades
    assert_accurate("policy_variances", table=table, weights=tiny)
    ones, common = np.ones(rounds), {"table": table, "played": table[:, 0]}
    for losses, probabilities in (ones, tiny[:, 0]), (tiny[:, 0], ones), (1e90 * ones, tiny[:, 0]):
        assert_accurate("policy_losses", **common, losses=losses, probabilities=probabilities)


def test_zero_and_negative_losses(rng):
    arguments = small(rng, "policy_losses")
    assert not kernels.policy_losses(**arguments | {"losses": np.zeros(21)}).any()
    assert_accurate("policy_losses", **arguments | {"losses": -arguments["losses"]})


def test_a_played_action_too_wide_for_the_cells_matches_nothing():
    table = np.array([[0, 1, 255]], np.uint8)
    assert kernels.policy_losses(table, [256], [1], [1]).tolist() == [0, 0, 0]


def test_the_worked_example_of_exponential_weights():
    assert_allclose(kernels.exp_weights([0, 0, 0], 0.1, [0, 0, 1], 2), [2 / 3, 1 / 3])
    weights = kernels.exp_weights([1.5, 1.5, 0], 0.1, [0, 1, 2], 3)
    assert_allclose(weights, [0.316272, 0.316272, 0.367456], atol=1e-6)


@pytest.mark.parametrize("actions", [3, 40])
@pytest.mark.parametrize("gap", [0, 1, 20, 60, 87, 100, 600, 1e5])
@pytest.mark.parametrize("offset", [0, -1e9])
def test_actions_that_are_far_behind_keep_their_relative_accuracy(rng, actions, gap, offset):
    advice = random_table(rng, 1, 5003, actions - 1)[0]
    losses = offset + rng.random(5003) + gap * (advice == 0)
    result = assert_accurate("exp_weights", losses=losses, eta=1, advice=advice, actions=actions)
    assert_distributions(result)
    assert result[-1] == 0


@pytest.mark.parametrize("eta", [0, 1e-300, 1e100])
def test_extreme_rates_over_a_large_class(rng, eta):
    advice = random_table(rng, 1, 300_001, 2)[0]
    assert_accurate("exp_weights", losses=rng.random(300_001), eta=eta, advice=advice, actions=2)


@each_scan
def test_out_is_overwritten_and_returned(rng, name):
    arguments, kernel = small(rng, name), getattr(kernels, name)
    expected = kernel(**arguments)
    size = len(expected)
    for step in 1, 2:
        padded = np.full(step * size + 2, -7.0)
        out = padded[1:-1:step]
        assert kernel(**arguments, out=out) is out
        assert_array_equal(out, expected)
        assert (padded == -7).sum() == len(padded) - size
    for bad in np.zeros(size + 1), np.zeros(size, "float32"), read_only(expected), [0.0] * size:
        with refused("out", error=(TypeError, ValueError)):
            kernel(**arguments, out=bad)


@pytest.mark.parametrize(
    ("name", "argument", "values"),
    [
        ("policy_losses", "played", [-1, 2**16]),
        ("policy_losses", "losses", NOT_FINITE),
        ("policy_losses", "probabilities", [*NOT_FINITE, 0, -0.5, 1.001]),
        ("policy_variances", "weights", [*NOT_FINITE, 0, -0.5, 1.001]),
        ("policy_variances", "table", [5, 16, 255]),
        ("exp_weights", "losses", NOT_FINITE),
        ("exp_weights", "advice", [5, 255, np.int64(-1), np.int64(2**16)]),
    ],
)
def test_a_bad_entry_is_named_and_leaves_out_alone(rng, name, argument, values):
    arguments, kernel = small(rng, name), getattr(kernels, name)
    out = np.zeros_like(kernel(**arguments))
    for value in values:
        with pytest.raises(ValueError, match=rf"{argument}.*(row|policy) 13\b"):
            kernel(**arguments | {argument: spoiled(arguments[argument], 13, value)}, out=out)
    with pytest.raises(ValueError, match="shape"):
        kernel(**arguments | {argument: arguments[argument][1:]}, out=out)
    assert not out.any()


@each_lookup_width
def test_one_entry_past_the_actions_is_found_wherever_it_is(rng, actions):
    for dtype in None if actions != 256 else "uint16", "uint16":
        table = random_table(rng, 11, 203, actions, dtype)
        for at in (0, 0), (7, 130), (10, 202):
            for value in actions, np.iinfo(table.dtype).max // 2 + 1 | actions:
                with refused("table", at[0]):
                    kernels.policy_variances(spoiled(table, at, value), np.ones((11, actions)))


@pytest.mark.parametrize("name", ["policy_losses", "policy_variances"])
def test_tables_that_are_empty_or_would_need_a_copy(rng, name):
    arguments = small(rng, name)
    table = arguments.pop("table")
    for dtype in "int8", "int64", "float32", ">u2":
        with refused("table", error=TypeError):
            getattr(kernels, name)(table.astype(dtype), **arguments)
    for bad in table[:, :0], table[:0], table[0], table[None]:
        with refused("table"):
            getattr(kernels, name)(bad, **arguments)


@pytest.mark.parametrize(
    ("argument", "values"),
    [("eta", [*NOT_FINITE, -1, "1"]), ("actions", [0, 2**16 + 1, 2.5]), ("losses", [[], 1.0])],
)
def test_bad_settings_of_exp_weights(rng, argument, values):
    for value in values:
        with refused(argument, error=(TypeError, ValueError)):
            kernels.exp_weights(**small(rng, "exp_weights") | {argument: value})
