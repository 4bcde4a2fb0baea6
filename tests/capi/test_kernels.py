"""The C kernels, from Cython, Numba and C, against the Python ones."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oraclecb import capi, kernels
from tests.capi.calls import KERNELS, POLICIES, call_of

each_kernel = pytest.mark.parametrize("kernel", KERNELS)


def jitted(function):
    return numba.njit(nogil=True)(lambda *arguments: function(*arguments))


@pytest.fixture(scope="module", params=["Cython", "Numba"])
def caller(request):
    if request.param == "Cython":
        return request.getfixturevalue("built")["in_cython"]
    functions = {name: jitted(getattr(capi, name)) for name in KERNELS}
    return SimpleNamespace(last_error=capi.last_error, **functions)


def run(caller, kernel, *arguments):
    raw = (each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
    return getattr(caller, kernel)(*raw)


def expected_of(kernel, call):
    result = getattr(kernels, kernel)(*call.arguments, **call.options)
    return np.bincount(*result, POLICIES) if isinstance(result, tuple) else result


@each_kernel
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_results_equal_those_in_python(caller, kernel, dtype):
    call = call_of(kernel, dtype)
    expected = expected_of(kernel, call)
    out = np.full(expected.shape, np.nan)
    assert run(caller, kernel, *call.in_c, out) == 0
    assert_array_equal(out, expected)


def test_any_non_zero_byte_of_a_mask_means_available(caller):
    for kernel, at in ("inverse_gap", 1), ("certificate", 2):
        call = call_of(kernel)
        expected = expected_of(kernel, call)
        call.in_c[at], out = call.in_c[at] * np.uint8(128), np.empty(expected.shape)
        assert run(caller, kernel, *call.in_c, out) == 0
        assert_array_equal(out, expected)


def last_is(value):
    def spoil(array):
        array.flat[-1] = value
        return array

    return spoil


@pytest.mark.parametrize(
    ("kernel", "at", "bad", "message"),
    [
        ("inverse_gap", 0, 0, "predictions is NULL"),
        ("inverse_gap", 0, last_is(np.nan), "predictions (row 19)"),
        ("inverse_gap", 1, np.zeros_like, "mask"),
        ("inverse_gap", 3, 0, "actions"),
        ("inverse_gap", 4, -1.0, "gamma"),
        ("certificate", 0, last_is(5), "probabilities (row 19)"),
        ("certificate", 5, 0.0, "k must"),
        ("policy_losses", 0, 0, "table is NULL"),
        ("policy_losses", 1, 4, "cell_bytes"),
        ("policy_losses", 2, 0, "empty"),
        ("policy_losses", 6, last_is(0), "probabilities (row 19)"),
        ("policy_variances", 0, last_is(3), "table (row 19)"),
        ("policy_variances", 4, last_is(0), "weights (row 19)"),
        ("exp_weights", 0, last_is(np.inf), "losses"),
        ("exp_weights", 1, np.nan, "eta"),
        ("exp_weights", 2, last_is(3), "advice"),
        ("exp_weights", 5, 0, "actions"),
        ("low_variance_weights", 4, 0, "actions"),
        ("low_variance_weights", 5, 0.9, "rho"),
        ("low_variance_weights", 6, last_is(-1), "penalty"),
    ],
)
def test_a_refusal_says_why_and_leaves_out_alone(caller, kernel, at, bad, message):
    arguments, out = call_of(kernel).in_c, np.full(100, 7.0)
    arguments[at] = bad(arguments[at]) if callable(bad) else bad
    assert run(caller, kernel, *arguments, out) == -1
    assert message in caller.last_error()
    assert_array_equal(out, 7)


@each_kernel
def test_out_is_needed(caller, kernel):
    assert run(caller, kernel, *call_of(kernel).in_c, 0) == -1
    assert caller.last_error() == "out is NULL"


def test_each_thread_has_its_own_error():
    assert run(capi, "inverse_gap", *call_of("inverse_gap").in_c, 0) == -1
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(capi.last_error).result() == ""
    assert capi.last_error() == "out is NULL"


def test_from_plain_c(built):
    in_c = built["in_c"]
    assert in_c.inverse_gap((0.2, 0.6), 10) == kernels.inverse_gap([0.2, 0.6], 10).tolist()
    with pytest.raises(ValueError, match="gamma"):
        in_c.inverse_gap((0.2, 0.6), -1)
