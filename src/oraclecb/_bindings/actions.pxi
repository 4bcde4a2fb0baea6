# The caller's actions: their ids, and the keys that the engine knows them by.

cimport cython
cimport numpy as cnp
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int64_t, uint64_t
from libcpp.string_view cimport string_view
from libcpp.utility cimport move
from libcpp.vector cimport vector

import numpy as np

from oraclecb._action import make_action


cdef extern from "round.hpp" namespace "ocb" nogil:
    cdef cppclass ActionSet:
        ActionSet()
        ActionSet(vector[uint64_t], void*) except +
        size_t size()
        uint64_t unordered_digest()
        void* host()

cdef extern from "support/hash.hpp" namespace "ocb" nogil:
    uint64_t hash_text(string_view)
    uint64_t hash_pair(uint64_t, uint64_t)


cdef inline uint64_t hash_str(str text) except? 0:
    cdef Py_ssize_t size
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, &size)
    return hash_text(string_view(data, size))


cdef inline bint is_integer(object value):
    return type(value) is int or isinstance(value, (int, np.integer)) and type(value) is not bool


cdef uint64_t key_of(object action) except? 0:
    if isinstance(action, str):
        return hash_str(str.__str__(action))
    if not is_integer(action):
        raise TypeError(f"actions: an id must be an integer or a string, not {action!r}")
    if not -2**63 <= action < 2**63:
        raise ValueError(f"actions: the id {action} does not fit in 64 bits")
    return <uint64_t><int64_t>action


@cython.final
@cython.no_gc
cdef class Actions:
    """An immutable list of action ids."""

    cdef ActionSet native
    cdef readonly object ids  # a range for a count, otherwise a tuple
    cdef cnp.ndarray id_array
    cdef list shown

    def __cinit__(self, actions):
        if is_integer(actions):
            count = int(actions)
        elif isinstance(actions, (list, tuple, range)) or getattr(actions, "ndim", 0) == 1:
            count = len(actions)
        else:
            kind = type(actions).__name__
            raise TypeError(f"actions must be a count or a list of ids, not {kind}")
        if not 1 <= count <= kMostActions:
            raise ValueError(f"actions: there must be 1 to {kMostActions:,}, not {count:,}")
        cdef vector[uint64_t] keys
        cdef uint64_t position
        if is_integer(actions):
            self.ids = range(count)
            for position in range(<uint64_t>count):
                keys.push_back(position)
        else:
            self.ids = tuple(actions.tolist() if hasattr(actions, "tolist") else actions)
            for action in self.ids:
                keys.push_back(key_of(action))
            refuse_duplicates(self.ids)
        self.native = ActionSet(move(keys), <void*>self)

    def __len__(self):
        return self.native.size()

    def __reduce__(self):
        return Actions, (self.given(),)

    def given(self):
        """The value of `actions` that builds this list."""
        return len(self.ids) if type(self.ids) is range else list(self.ids)

    cdef bint matches(self, object actions) except -1:
        """A quick test that may miss, for callers who pass the same ids on every call."""
        if type(self.ids) is range:
            return type(actions) is int and actions == self.native.size()
        if type(actions) is not list and type(actions) is not tuple:
            return False
        cdef tuple ids = self.ids, others = tuple(actions)
        cdef Py_ssize_t i
        if len(ids) != len(others):
            return False
        for i in range(len(ids)):
            if type(ids[i]) is not type(others[i]) or ids[i] != others[i]:
                return False
        return True

    cdef inline object id_at(self, size_t position):
        return position if type(self.ids) is range else (<tuple>self.ids)[position]

    cpdef cnp.ndarray ids_at(self, cnp.ndarray positions):
        """The ids at an array of positions: int64 if all ids are integers, else objects."""
        if type(self.ids) is range:
            return positions
        if self.id_array is None:
            integral = all([is_integer(action) for action in self.ids])
            self.id_array = np.array(self.ids, dtype=np.int64 if integral else object)
        return self.id_array[positions]

    cdef list for_oracles(self):
        if self.shown is None:
            self.shown = [make_action(action) for action in self.ids]
        return self.shown


cdef int refuse_duplicates(tuple ids) except -1:
    cdef set seen = set()
    for action in ids:
        if action in seen:
            raise ValueError(f"actions: the id {action!r} appears twice")
        seen.add(action)
    return 0
