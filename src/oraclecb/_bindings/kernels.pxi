# The exploration kernels as stateless functions.

cimport numpy as cnp

from oraclecb._cpp.core.matrix cimport Matrix
from oraclecb._cpp.explore.batch cimport native_certificate, native_inverse_gap

import numpy as np


# Below this many cells, giving up the GIL costs more than it frees.
cdef Py_ssize_t FEWEST_CELLS_WITHOUT_GIL = 4096


cdef cnp.ndarray to_action_rows(object values, str name):
    cdef cnp.ndarray array = to_numbers(values, name)
    if array.ndim == 0 or array.shape[array.ndim - 1] == 0:
        raise ValueError(f"{name} must have at least one action along its last axis")
    return array


cdef inline cnp.ndarray flat_rows(cnp.ndarray array):
    return array if array.ndim <= 2 else array.reshape(-1, array.shape[array.ndim - 1])


cdef inline Matrix view_action_rows(cnp.ndarray array, const char* name) noexcept:
    return view_row(array, name) if array.ndim == 1 else view_rows(array, name)


cdef cnp.ndarray mask_for(object mask, cnp.ndarray predictions):
    if mask is None:
        return None
    cdef cnp.ndarray flags = to_array(mask, "mask"), rows = flat_rows(predictions)
    if predictions.ndim > 2 and np.shape(flags) == np.shape(predictions):
        flags = flat_rows(flags)
    return to_mask(flags, rows.shape[0] if rows.ndim == 2 else None, rows.shape[rows.ndim - 1])


cdef object deliver(cnp.ndarray result, object out):
    """The result, or the caller's `out` filled with it."""
    if out is None:
        return result[()] if result.ndim == 0 else result
    to_out(out, np.shape(result))[...] = result
    return out


cdef inline bint is_same_view(cnp.ndarray out, cnp.ndarray values) noexcept:
    """For a contiguous `out` of the same shape. A foreign array gives a new view each time."""
    return (
        cnp.PyArray_DATA(out) == cnp.PyArray_DATA(values)
        and cnp.PyArray_TYPE(values) == cnp.NPY_DOUBLE
        and cnp.PyArray_ISCARRAY_RO(values)
    )


def inverse_gap(predictions, gamma, *, mask=None, out=None):
    """SquareCB's distribution over the last axis of `predictions`, as float64.

    An action whose predicted loss is `gap` above the least gets 1 / (N + gamma * gap), and the
    best actions share the rest equally. `predictions` (..., N) are finite and are not clipped;
    `gamma` is finite and at least 0. `mask` is boolean, (N,) or shaped like `predictions`:
    False gives probability 0, and N counts the rest. `out` may be `predictions` itself.
    """
    cdef cnp.ndarray losses = to_action_rows(predictions, "predictions")
    cdef double strength = to_number(gamma, "gamma")
    cdef cnp.ndarray flags = mask_for(mask, losses), rows = flat_rows(losses), result
    cdef bint precious = out is not None
    if precious:
        result = to_out(out, np.shape(losses))
        overlaps = not is_same_view(result, losses) and np.may_share_memory(result, losses)
        if overlaps or not cnp.PyArray_ISCARRAY(result):
            result[...] = inverse_gap(losses, gamma, mask=mask)
            return out
    else:
        result = cnp.PyArray_EMPTY(losses.ndim, losses.shape, cnp.NPY_DOUBLE, 0)
    cdef Matrix matrix = view_action_rows(rows, "predictions"), available = view_mask(flags)
    cdef double* to = doubles(result)
    if cnp.PyArray_SIZE(result) < FEWEST_CELLS_WITHOUT_GIL:
        native_inverse_gap(matrix, available, strength, to, precious)
    else:
        with nogil:
            native_inverse_gap(matrix, available, strength, to, precious)
    return out if precious else result


def certificate(probabilities, predictions, k, *, mask=None, out=None):
    """The worst case of one round's regret minus `k` times the expected squared error.

    The worst case is over all true mean losses in [0, 1]. Average regret is at most the mean
    certificate plus `k` times the oracle's average square-loss regret, however the probabilities
    were chosen. Both arrays have the shape (..., N) and `k` is positive; `mask` is as in
    `inverse_gap`. The result has the shape (...): a float for one round.
    """
    cdef cnp.ndarray shares = to_action_rows(probabilities, "probabilities")
    cdef cnp.ndarray losses = to_action_rows(predictions, "predictions")
    shape = np.shape(losses)
    if np.shape(shares) != shape:
        raise ValueError(f"probabilities has the shape {np.shape(shares)}, predictions {shape}")
    cdef double slope = to_number(k, "k")
    cdef cnp.ndarray flags = mask_for(mask, losses), result = np.empty(shape[:-1])
    shares, losses = flat_rows(shares), flat_rows(losses)
    cdef Matrix given = view_action_rows(shares, "probabilities"), available = view_mask(flags)
    cdef Matrix predicted = view_action_rows(losses, "predictions")
    cdef double* to = doubles(result)
    with nogil:
        native_certificate(given, predicted, available, slope, to)
    return deliver(result, out)
