"""`kernels.inverse_gap` beside the obvious Numba loop and a plain copy of the same array."""

import functools
import itertools

import numpy as np
import pytest
from ratios import OURS, Comparison

import oraclecb as ocb

numba = pytest.importorskip("numba")

GAMMA = 100.0
# The float64 cells of the input (256 KiB and 64 MiB), and how to sample a call on them.
SIZES = {
    "in cache": (2**15, {"rounds": 100, "calls": 10}),
    "out of cache": (2**23, {"rounds": 7}),
}
TABLES = {
    (size, result): Comparison(f"inverse_gap, {size}, {result}", {"Numba": 3, "copy": 0.8}, "cell")
    for size, result in itertools.product(SIZES, ["new result", "given out"])
}


@numba.njit(fastmath=True)
def obvious_loop(predictions, gamma, out):
    rows, actions = predictions.shape
    for row in range(rows):
        best = 0
        for a in range(1, actions):
            if predictions[row, a] < predictions[row, best]:
                best = a
        least, others = predictions[row, best], 0.0
        for a in range(actions):
            if a != best:
                out[row, a] = 1 / (actions + gamma * (predictions[row, a] - least))
                others += out[row, a]
        out[row, best] = 1 - others


def with_oraclecb(predictions, out):
    return ocb.kernels.inverse_gap(predictions, GAMMA, out=out)


def with_numba(predictions, out):
    # NumPy allocates for every side: Numba's own allocator would not ask for huge pages.
    out = np.empty_like(predictions) if out is None else out
    obvious_loop(predictions, GAMMA, out)
    return out


def with_copy(predictions, out):
    if out is None:
        return predictions.copy()
    np.copyto(out, predictions)
    return out


SIDES = {OURS: with_oraclecb, "Numba": with_numba, "copy": with_copy}


@functools.cache
def buffers(cells):
    return np.random.default_rng(0).random(cells), np.ones(cells)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("actions", [2, 3, 5, 7, 10, 17, 33, 100, 1000])
@pytest.mark.parametrize(("size", "result"), list(TABLES))
def test_inverse_gap(measure, size, result, actions, side):
    cells, sampling = SIZES[size]
    used = cells - cells % actions
    predictions, out = (buffer[:used].reshape(-1, actions) for buffer in buffers(cells))
    work = functools.partial(SIDES[side], predictions, out if result == "given out" else None)
    got, _ = measure([TABLES[size, result]], f"N = {actions}", side, work, units=used, **sampling)
    if side != "copy":
        np.testing.assert_allclose(got[-30:], with_numba(predictions[-30:], None), rtol=1e-6)
