"""Kernels read and write other libraries' arrays in place."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from oraclecb import kernels
from tests.capi.calls import KERNELS, call_of
from tests.helpers import MEGABYTE, refused


class OnlyDLPack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def can_be_out(wrap):
    """Older releases of NumPy import every DLPack array as read-only."""
    return wrap is memoryview or np.from_dlpack(np.zeros(1)).flags.writeable


each_protocol = pytest.mark.parametrize("wrap", [memoryview, OnlyDLPack])


@each_protocol
@pytest.mark.parametrize("name", KERNELS)
def test_every_argument_and_out(wrap, name):
    kernel, call = getattr(kernels, name), call_of(name)
    expected = kernel(*call.arguments, **call.options)
    arguments = [wrap(each) if isinstance(each, np.ndarray) else each for each in call.arguments]
    options = {key: wrap(value) for key, value in call.options.items()}
    assert_equal(kernel(*arguments, **options), expected)
    if name != "low_variance_weights" and can_be_out(wrap):
        out = wrap(memory := np.empty(expected.shape))
        assert kernel(*arguments, **options, out=out) is out
        assert_array_equal(memory, expected)


@each_protocol
def test_nothing_is_copied(wrap):
    wrap_out = wrap if can_be_out(wrap) else np.asarray
    predictions, out = np.zeros((2, MEGABYTE // 8, 4))
    table = np.zeros((2048, 2048), np.uint8)
    tracemalloc.start()
    try:
        kernels.inverse_gap(wrap(predictions), 1, out=wrap_out(out))
        kernels.inverse_gap(wrap(predictions), 1, out=wrap_out(predictions))
        kernels.policy_variances(wrap(table), wrap(out[:2048]))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < MEGABYTE
    assert_array_equal(predictions, 0.25)


def test_an_out_that_cannot_be_filled_is_refused():
    for out in [0.0, 0.0], memoryview(np.zeros(2, np.float32)):
        with refused("out", error=TypeError):
            kernels.inverse_gap([0, 1], 1, out=out)
    with refused("out"):
        kernels.inverse_gap([0, 1], 1, out=memoryview(np.zeros(2)).toreadonly())
