from libcpp.vector cimport vector

from oraclecb._cpp.support.model_lock cimport ModelLock


cdef extern from "support/job.hpp" namespace "ocb" nogil:
    cdef cppclass Job:
        void guard_with(ModelLock*)
        void then_together(vector[Job*]) except +
        bint advance() except +
        bint advance_and_allow_forks() except +
        void abandon()
