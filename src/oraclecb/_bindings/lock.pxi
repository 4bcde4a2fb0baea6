# Sharing a model between threads, and running long jobs without the GIL.

cimport cython

from oraclecb._cpp.platform.fork cimport delay_forks
from oraclecb._cpp.support.job cimport Job
from oraclecb._cpp.support.model_lock cimport ModelLock


@cython.final
cdef class Lock:
    """Lets one thread at a time use a model."""

    cdef ModelLock mutex

    cdef inline int acquire(self, bint patient=False) except -1:
        self.acquire_to_read(patient)
        self.mutex.revision += 1
        return 0

    cdef inline int acquire_to_read(self, bint patient=False) except -1:
        """For a caller who will change no prediction, so that replicas stay valid."""
        if self.mutex.try_enter(patient):
            return 0
        if self.mutex.held_here():
            raise RuntimeError("a learner cannot be used from inside its own oracle or schedule")
        with nogil:
            self.mutex.wait()
        self.mutex.is_contended |= patient
        return 0

    cdef inline void release(self) noexcept:
        self.mutex.leave()


cdef bint advance(Job& job, bint keep_gil) except -1:
    if keep_gil:
        return job.advance()
    # Taken while this thread still runs Python, so that no fork can slip in between.
    delay_forks()
    with nogil:
        return job.advance_and_allow_forks()
