# The scans over policies as stateless functions.

cimport numpy as cnp
from libc.stdint cimport uint8_t

from oraclecb._cpp.core.matrix cimport Matrix
from oraclecb._cpp.policies.advice cimport Cells
from oraclecb._cpp.policies.solver cimport WeightedPolicies
from oraclecb._cpp.policies.stateless cimport (
    native_exp_weights, native_low_variance_weights, native_policy_losses, native_policy_variances,
)
from oraclecb._cpp.support.limits cimport kMostPolicyActions

import numpy as np


cdef inline bint holds_codes(cnp.ndarray array) noexcept:
    cdef int kind = cnp.PyArray_TYPE(array)
    return (kind == cnp.NPY_UBYTE or kind == cnp.NPY_USHORT) and cnp.PyArray_ISNOTSWAPPED(array)


cdef cnp.ndarray to_table(object table):
    cdef cnp.ndarray array = to_array(table, "table")
    # A cast would copy the table, and could change its entries.
    if not holds_codes(array):
        raise TypeError(f"table must be uint8 or uint16 in native byte order, not {array.dtype}")
    if array.ndim != 2 or cnp.PyArray_SIZE(array) == 0:
        raise ValueError(f"table must be (rounds, policies) and not empty, not {np.shape(array)}")
    return array


cdef cnp.ndarray to_integers(object values, str name, tuple shape):
    cdef cnp.ndarray array = to_shaped(values, name, shape)
    if not cnp.PyArray_ISINTEGER(array):
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    return array


def to_codes(values, str name, tuple shape, Py_ssize_t actions, first_row=0):
    """Integers of any type as positions among `actions`, checked, in uint16."""
    array = to_integers(values, name, shape)
    if array.size and not 0 <= array.min() <= array.max() < actions:
        at = tuple(np.argwhere((array < 0) | (array >= actions))[0])
        raise ValueError(
            f"{name} (row {first_row + at[0]}) holds {array[at]}, "
            f"but the actions are 0 to {actions - 1}"
        )
    return array.astype(np.uint16, order="C")


cdef inline Cells view_cells(cnp.ndarray array) noexcept:
    """A 2-D array as it is, a 1-D array as one row."""
    cdef Cells cells
    cells.data = <const uint8_t*>cnp.PyArray_DATA(array)
    cells.bits = 8 * cnp.PyArray_ITEMSIZE(array)
    cells.rows, cells.row_stride = (array.shape[0] if array.ndim == 2 else 1), array.strides[0]
    cells.policies, cells.cell_stride = array.shape[array.ndim - 1], array.strides[array.ndim - 1]
    return cells


cdef size_t to_action_count(object actions) except 0:
    if not is_integer(actions):
        raise TypeError(f"actions must be a count, not {type(actions).__name__}")
    if not 1 <= actions <= kMostPolicyActions:
        raise ValueError(f"actions must be from 1 to {kMostPolicyActions:,}, not {actions}")
    return actions


def policy_losses(table, played, losses, probabilities, *, out=None):
    """Each policy's importance-weighted mean loss: (policies,) float64.

    `table` is (rounds, policies), uint8 or uint16, and is never copied; `table[j, f]` is policy
    f's action in round j. Round j played the integer `played[j]` with `probabilities[j]`, in
    (0, 1], and lost `losses[j]`. The error is at most 1e-6 of the mean size of the terms.
    """
    cdef cnp.ndarray advice = to_table(table)
    cdef tuple shape = (advice.shape[0],)
    played = to_integers(played, "played", shape)
    losses = to_shaped(losses, "losses", shape)
    probabilities = to_shaped(probabilities, "probabilities", shape)
    cdef Matrix actions = view_rows(played, "played"), outcomes = view_rows(losses, "losses")
    cdef Matrix drawn_with = view_rows(probabilities, "probabilities")
    cdef Cells cells = view_cells(advice)
    cdef cnp.ndarray result = np.zeros(cells.policies)
    cdef double* to = doubles(result)
    with nogil:
        native_policy_losses(cells, actions, outcomes, drawn_with, to)
    return deliver(result, out)


def policy_variances(table, weights, *, out=None):
    """For each policy f, the mean over rounds j of 1 / weights[j, table[j, f]]: (policies,).

    `table` is as for `policy_losses`, with entries below N. `weights` is (rounds, N), in (0, 1].
    The relative error is at most 1e-6.
    """
    cdef cnp.ndarray advice = to_table(table), shares = to_action_rows(weights, "weights")
    shares = to_shaped(shares, "weights", (advice.shape[0], shares.shape[shares.ndim - 1]))
    cdef Matrix matrix = view_rows(shares, "weights")
    cdef Cells cells = view_cells(advice)
    cdef cnp.ndarray result = np.zeros(cells.policies)
    cdef double* to = doubles(result)
    with nogil:
        native_policy_variances(cells, matrix, to)
    return deliver(result, out)


def exp_weights(losses, eta, advice, actions, *, out=None):
    """The distribution over `actions` when policy f has the weight exp(-eta * losses[f]).

    `losses` is (policies,) and finite, and `eta` at least 0. `advice[f]` is policy f's action,
    an integer below the count `actions`; uint8 and uint16 are read in place. The result is
    (actions,) float64, with a relative error of at most 1e-6.
    """
    cdef cnp.ndarray totals = to_numbers(losses, "losses")
    if totals.ndim != 1 or totals.shape[0] == 0:
        raise ValueError(f"losses must be (policies,) and not empty, not {np.shape(totals)}")
    cdef size_t count = to_action_count(actions)
    cdef double rate = to_number(eta, "eta")
    cdef cnp.ndarray codes = to_integers(advice, "advice", (totals.shape[0],))
    if not holds_codes(codes):
        codes = to_codes(codes, "advice", (totals.shape[0],), count)
    cdef Matrix matrix = view_rows(totals, "losses")
    cdef Cells cells = view_cells(codes)
    cdef cnp.ndarray result = new_array(cnp.NPY_DOUBLE, count)
    cdef double* to = doubles(result)
    with nogil:
        native_exp_weights(matrix, rate, cells, count, to)
    return deliver(result, out)


def low_variance_weights(table, actions, rho, penalty=None):
    """Sparse weights Q on policies that keep every policy's estimate low in variance.

    `table` is as for `policy_losses`, with entries below the count `actions` = N; `rho` is in
    (0, 1/2]; `penalty` b is (policies,) and not negative. With W(a|j) = (1 - rho) * (the weight
    of the policies that take a in round j) + rho / N, the weights satisfy
    (A) sum(Q * (2N + b)) <= 2N, and (B) `policy_variances(table, W)` <= 2N + b, to 1e-6 N.

    Returns (indices, weights), by ascending index. The weights sum to at most 1, and the rest
    may go to any policy.
    """
    cdef cnp.ndarray advice = to_table(table)
    cdef size_t count = to_action_count(actions)
    cdef double rate = to_number(rho, "rho")
    cdef Matrix penalties
    if penalty is not None:
        penalty = to_shaped(penalty, "penalty", (advice.shape[1],))
        penalties = view_rows(penalty, "penalty")
    cdef Cells cells = view_cells(advice)
    cdef WeightedPolicies members
    with nogil:
        members = native_low_variance_weights(cells, count, rate, penalties)
    indices, weights = np.array(members.policies, np.int64), np.array(members.weights, np.float64)
    order = np.argsort(indices)
    return indices[order], weights[order]
