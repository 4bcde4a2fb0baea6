from libc.stdint cimport uint64_t

from oraclecb._cpp.core.keyed_rows cimport KeyedRows
from oraclecb._cpp.core.matrix cimport Matrix
from oraclecb._cpp.core.round cimport ActionSet, ContextKind, Round


cdef extern from "core/rounds.hpp" namespace "ocb" nogil:
    cdef cppclass Rounds:
        Rounds()
        Rounds(ContextKind, const Matrix&, const ActionSet*, const Matrix&) except +
        Round operator[](size_t) except +
        void use_batch_predictions(const double*, size_t, uint64_t)
        void use_sets(const ActionSet**, size_t)
        void use_keyed(const KeyedRows*, size_t, void*)
        void copy_contexts_to(char*)
        size_t size()
