from libc.stdint cimport uint64_t


cdef extern from "support/model_lock.hpp" namespace "ocb" nogil:
    cdef cppclass ModelLock:
        uint64_t revision
        bint is_contended
        bint try_enter(bint patient)
        void wait()
        void leave()
        bint held_here()
