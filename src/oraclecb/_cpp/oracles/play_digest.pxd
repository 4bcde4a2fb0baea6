from libc.stdint cimport uint64_t

from oraclecb._cpp.core.round cimport Round


cdef extern from "oracles/play_digest.hpp" namespace "ocb" nogil:
    uint64_t context_digest(const Round&)
