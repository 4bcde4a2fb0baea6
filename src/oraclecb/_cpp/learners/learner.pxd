cdef extern from "learners/learner.hpp" namespace "ocb" nogil:
    cdef cppclass NativeLearner "ocb::Learner":
        size_t note_size()
        bint calls_host()
        bint has_twins()
