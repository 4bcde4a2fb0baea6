from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from oraclecb._cpp.policies.policy_class cimport Policy


cdef extern from "policies/solver.hpp" namespace "ocb" nogil:
    cdef cppclass SolverReport:
        uint64_t steps
        bint capped
        double slack_a, slack_b

    size_t shortlist_length(size_t)

    cdef cppclass WeightedPolicies:
        vector[Policy] policies
        vector[double] weights
