# The caller's contexts and masks as rounds.

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from oraclecb._cpp.core.round cimport ActionSet, Context, ContextKind
from oraclecb._cpp.core.rounds cimport Rounds

import numpy as np

from oraclecb._errors import row_error
from oraclecb.data.contexts import (
    FeatureTable, ParsedRecords, Records, SparseRows, many_contexts, one_context, take,
)


cdef cnp.ndarray NO_FEATURES = np.empty(0)


cdef inline object to_one_context(object context):
    """An `Encoded` row for named or sparse features, or else the context as it is."""
    if context is None or cnp.PyArray_CheckExact(context) or type(context) is int:
        return context
    if type(context) is list and not (context and isinstance((<list>context)[0], dict)):
        return context
    if type(context) is not dict:
        context = one_context(context)
        if isinstance(context, SparseRows):
            return encode_sparse(context, "context", True)
        if type(context) is not dict:
            return context
    cdef Encoded encoded = Encoded.__new__(Encoded)
    encoded.originals = (encoded.add_and_copy(context, "context", None),)
    return encoded


cdef cnp.ndarray exact_integers(cnp.ndarray contexts, bint single):
    """Refuses those that a float64 would round, and so confuse with their neighbours."""
    cdef int64_t value, largest = 2**53, least = -largest * cnp.PyArray_ISSIGNED(contexts)
    cdef Py_ssize_t row
    for row in range(contexts.shape[0] if cnp.PyArray_ITEMSIZE(contexts) == 8 else 0):
        memcpy(&value, cnp.PyArray_GETPTR1(contexts, row), 8)
        if not least <= value <= largest:
            raise row_error(
                ValueError, "context" if single else "contexts", None if single else row,
                f" holds {contexts[row]}, past the limit of 2**53 for an integer; "
                'pass such an id as {"id": str(id)}',
            )
    return contexts


cdef inline cnp.ndarray to_context(object context, ContextKind* kind):
    """One context as a 1-D array."""
    kind[0] = ContextKind.dense
    if context is None:
        return NO_FEATURES
    cdef cnp.ndarray array = to_numbers(context, "context")
    if array.ndim == 1:
        return array
    if array.ndim == 0 and cnp.PyArray_ISINTEGER(array):
        kind[0] = ContextKind.integer
        return exact_integers(cnp.PyArray_Ravel(array, cnp.NPY_CORDER), True)
    hint = "pass one number as [x]" if array.ndim == 0 else "choose_batch takes several"
    raise ValueError(f"context must be a 1-D vector, not of shape {np.shape(array)}; {hint}")


cdef object context_for_python(const Context& context):
    if context.originals:
        original = (<object>context.originals)[context.row]
        return original if context.kind == ContextKind.sparse else copy_features(original)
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
    cdef cnp.ndarray array = to_numbers(contexts, "contexts")
    if array.ndim == 2:
        return array
    if array.ndim == 1 and cnp.PyArray_ISINTEGER(array):
        return exact_integers(array, False)
    raise ValueError(
        f"contexts must be 2-D, one row a round, or 1-D integers; got {array.dtype} "
        f"of shape {np.shape(array)}. For one vector x, pass [x]"
    )


cdef inline ContextKind kind_of(cnp.ndarray contexts) noexcept:
    return ContextKind.integer if contexts.ndim == 1 else ContextKind.dense


cdef inline bint is_plain_matrix(contexts) noexcept:
    if not cnp.PyArray_CheckExact(contexts) or cnp.PyArray_NDIM(contexts) != 2:
        return False
    # NumPy may give one row, or none, any stride.
    return (
        is_native(contexts) and cnp.PyArray_IS_C_CONTIGUOUS(contexts)
        and cnp.PyArray_DIM(contexts, 0) > 1 and cnp.PyArray_DIM(contexts, 1) > 0
    )


@cython.final
cdef class Batch:
    """The rounds of one call, and the arrays that they are read from."""

    # An array, a list of dicts, a FeatureTable or SparseRows.
    cdef readonly object contexts
    cdef readonly cnp.ndarray mask
    cdef readonly object actions  # Actions, or ActionSets if each row has its own
    cdef readonly size_t width     # the most actions in a row
    cdef Encoded encoded
    cdef cnp.ndarray copy  # of the contexts, while the engine makes it

    def __cinit__(
        self, contexts, actions, mask=None, rows_if_none=None, bint copy=False,
        Encoded encoded=None,
    ):
        """With `copy`, the caller's later changes to the contexts and the mask do not reach it."""
        if encoded is None and not (cnp.PyArray_CheckExact(contexts) and is_native(contexts)):
            contexts = many_contexts(contexts)
        if isinstance(contexts, ParsedRecords):
            encoded = contexts.encoded
        if encoded is not None:
            self.encoded = encoded
        elif isinstance(contexts, Records):
            self.encoded = encode_records(contexts.rows, "contexts", copy)
        elif isinstance(contexts, FeatureTable):
            self.encoded = encode_table(contexts, "contexts", copy)
        elif isinstance(contexts, SparseRows):
            self.encoded = encode_sparse(contexts, "contexts")
        if self.encoded is not None:
            self.contexts = self.encoded.originals if encoded is None else contexts
        else:
            if contexts is None and rows_if_none is None:
                rows_if_none = len(mask) if np.ndim(mask) == 2 else 1
            self.contexts = to_contexts(contexts, rows_if_none or 0)
            if copy:
                self.contexts = frozen(self.contexts.copy())
        self.actions = actions
        if type(actions) is not ActionSets:
            self.width = len(<Actions?>actions)
        elif len(actions.which) == len(self):
            self.width = actions.width
        else:
            raise ValueError(f"contexts has {len(self)} rows, but offered {len(actions.which)}")
        if mask is not None:
            self.mask = to_mask(mask, len(self), self.width)
            if type(actions) is ActionSets:
                self.mask = self.mask & (np.arange(self.width) < actions.sizes()[:, None])
            if copy:
                self.mask = frozen(self.mask.copy())

    cdef int begin_copy(self) except -1:
        """As `copy`, for a plain matrix and a job that visits every round before `end_copy`."""
        self.copy = np.empty_like(self.contexts)
        if self.mask is not None:
            self.mask = frozen(self.mask.copy())
        return 0

    cdef void end_copy(self) noexcept:
        if self.copy is not None:
            self.contexts, self.copy = frozen(self.copy), None

    def __len__(self):
        return len(self.contexts if self.encoded is None else self.encoded)

    def __reduce__(self):
        return Batch, (self.contexts, self.actions, self.mask)

    cdef Rounds rounds(self) except *:
        cdef cnp.ndarray dense = self.contexts if self.encoded is None else NO_FEATURES
        cdef const ActionSet* common = NULL
        if type(self.actions) is Actions:
            common = &(<Actions>self.actions).native
        cdef Rounds rounds = Rounds(
            kind_of(dense), view_rows(dense, "contexts"), common, view_mask(self.mask)
        )
        if common == NULL:
            rounds.use_sets((<ActionSets>self.actions).by_row.data(), self.width)
        if self.encoded is not None:
            rounds.use_keyed(&self.encoded.rows, self.encoded.sparse_width, <void*>self.contexts)
        if self.copy is not None:
            rounds.copy_contexts_to(cnp.PyArray_BYTES(self.copy))
        return rounds

    cpdef for_python(self):
        """A 2-D float64 array for vectors, or else a list of contexts as Python code sees them."""
        if self.encoded is None and self.contexts.ndim == 2 and self.contexts.shape[1]:
            return self.contexts.astype(np.float64)
        cdef Rounds rounds = self.rounds()
        return [context_for_python(rounds[row].context) for row in range(rounds.size())]

    def context_at(self, row):
        """One context, as `choose` takes it."""
        sparse = isinstance(self.contexts, SparseRows)
        return self.contexts.take(np.array([row])) if sparse else self.contexts[row]

    def one_by_one(self):
        """The contexts as Python code is given them, and as `choose` takes them."""
        if isinstance(self.contexts, SparseRows):
            return map(self.context_at, range(len(self)))
        return iter(self.for_python())

    def mask_of(self, rows):
        """The mask of one row or of some."""
        return self.mask if self.mask is None or self.mask.ndim == 1 else self.mask[rows]

    def take(self, rows):
        """The batch of the rows in a slice, or at an array of positions."""
        actions, mask = self.actions, self.mask_of(rows)
        if type(actions) is ActionSets:
            actions = ActionSets(actions.sets, actions.which[rows], self.width)
        if self.encoded is None:
            return Batch(self.contexts[rows], actions, mask)
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        contexts = take(self.contexts, rows)
        parsed = isinstance(contexts, ParsedRecords)
        return Batch(contexts, actions, mask, encoded=None if parsed else self.encoded.take(rows))

    def offering(self, actions, mask=None):
        """The same contexts with other actions."""
        return Batch(self.contexts, actions, mask, encoded=self.encoded)
