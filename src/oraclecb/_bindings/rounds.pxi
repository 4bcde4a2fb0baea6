# The caller's contexts and masks as rounds.

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint8_t

import numpy as np


cdef extern from "rounds.hpp" namespace "ocb" nogil:
    cdef enum class ContextKind:
        dense
        integer

    cdef cppclass Features:
        const double* values
        size_t size

    cdef cppclass Context:
        ContextKind kind
        Features features

    cdef cppclass Round:
        Context context
        const ActionSet* actions
        const uint8_t* mask
        size_t size()

    cdef cppclass Rounds:
        Rounds()
        Rounds(ContextKind, const Matrix&, const ActionSet*, const Matrix&) except +
        size_t size()


cdef cnp.ndarray NO_FEATURES = np.empty(0)


cdef int refuse_named_features(object contexts, str name) except -1:
    # Reading these by position would make the order of their columns matter.
    if isinstance(contexts, dict) or hasattr(contexts, "columns") or hasattr(contexts, "tocsr"):
        raise TypeError(f"{name} must be a dense array of numbers, not {type(contexts).__name__}")
    return 0


cdef inline cnp.ndarray to_context(object context, ContextKind* kind):
    """One context as a 1-D array."""
    kind[0] = ContextKind.dense
    if context is None:
        return NO_FEATURES
    if not cnp.PyArray_CheckExact(context) and type(context) is not list:
        refuse_named_features(context, "context")
    cdef cnp.ndarray array = to_numbers(context, "context")
    if array.ndim == 1:
        return array
    if array.ndim == 0 and cnp.PyArray_ISINTEGER(array):
        kind[0] = ContextKind.integer
        return cnp.PyArray_Ravel(array, cnp.NPY_CORDER)
    hint = "pass one number as [x]" if array.ndim == 0 else "choose_batch takes several"
    raise ValueError(f"context must be a 1-D vector, not of shape {np.shape(array)}; {hint}")


cdef object context_for_python(const Context& context):
    if context.kind == ContextKind.integer:
        return int(context.features.values[0])
    if context.features.size == 0:
        return None
    return copy_of(context.features.values, context.features.size)


cdef cnp.ndarray to_contexts(object contexts, Py_ssize_t rows_if_none):
    """Contexts as a 2-D array of vectors or a 1-D array of integers."""
    if contexts is None:
        return np.empty((rows_if_none, 0))
    if isinstance(contexts, (list, tuple)) and all([row is None for row in contexts]):
        return np.empty((len(contexts), 0))
    refuse_named_features(contexts, "contexts")
    cdef cnp.ndarray array = to_numbers(contexts, "contexts")
    if array.ndim == 2 or array.ndim == 1 and cnp.PyArray_ISINTEGER(array):
        return array
    raise ValueError(
        f"contexts must be 2-D, one row a round, or 1-D integers; got {array.dtype} "
        f"of shape {np.shape(array)}. For one vector x, pass [x]"
    )


cdef inline ContextKind kind_of(cnp.ndarray contexts) noexcept:
    return ContextKind.integer if contexts.ndim == 1 else ContextKind.dense


@cython.final
cdef class Batch:
    """The rounds of one call, and the arrays that they are read from."""

    cdef readonly cnp.ndarray contexts, mask
    cdef readonly Actions actions

    def __cinit__(self, contexts, Actions actions not None, mask=None, rows_if_none=None):
        if contexts is None and rows_if_none is None:
            rows_if_none = len(mask) if np.ndim(mask) == 2 else 1
        self.contexts = to_contexts(contexts, rows_if_none or 0)
        self.actions = actions
        self.mask = None if mask is None else to_mask(mask, len(self), len(actions))

    def __len__(self):
        return self.contexts.shape[0]

    def __reduce__(self):
        return Batch, (self.contexts, self.actions, self.mask)

    cdef Rounds rounds(self) except *:
        cdef Matrix contexts = view_rows(self.contexts, "contexts")
        return Rounds(kind_of(self.contexts), contexts, &self.actions.native, view_mask(self.mask))

    cdef Batch copy(self):
        mask = None if self.mask is None else frozen(self.mask.copy())
        return Batch(frozen(self.contexts.copy()), self.actions, mask)

    cdef object mask_of(self, object rows):
        return self.mask if self.mask is None or self.mask.ndim == 1 else self.mask[rows]
