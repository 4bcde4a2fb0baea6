from libc.stdint cimport uint64_t
from libcpp cimport bool as cpp_bool
from libcpp.vector cimport vector

from oraclecb._cpp.core.rounds cimport Rounds


cdef extern from "agent/log_order.hpp" namespace "ocb" nogil:
    cdef cppclass NativeOddOrder "ocb::OddOrder":
        void count(Rounds&, const vector[double]&, cpp_bool) except +
        cpp_bool is_odd() except +
        double place(double)

    vector[size_t] mixed_order(
        Rounds&, const vector[double]&, cpp_bool, const vector[uint64_t]&) except +
