from libc.stdint cimport uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from oraclecb._cpp.core.round cimport ActionSet
from oraclecb._cpp.explore.schedule cimport Schedule
from oraclecb._cpp.learners.learner cimport NativeLearner
from oraclecb._cpp.learners.search cimport PolicySearch
from oraclecb._cpp.policies.history cimport HostContexts
from oraclecb._cpp.policies.policy_class cimport Policy
from oraclecb._cpp.policies.solver cimport SolverReport
from oraclecb._cpp.policies.workspace cimport Workspace
from oraclecb._cpp.support.registry cimport Settings


cdef extern from "learners/mixture.hpp" namespace "ocb" nogil:
    cdef cppclass Mixture:
        vector[Policy] policies
        vector[double] weights
        uint64_t outcomes
        double rho
        SolverReport report

    cdef cppclass NativeMixtureLearner "ocb::MixtureLearner"(NativeLearner):
        NativeMixtureLearner(shared_ptr[PolicySearch], const ActionSet*, HostContexts) except +
        void configure(const Settings&, shared_ptr[Schedule]) except +
        Mixture mixture()
        uint64_t oracle_calls()
        void finish_waiting() except +
        Workspace* workspace()
        void estimated_losses(double*) except +
