from libcpp.vector cimport vector

from oraclecb._cpp.core.matrix cimport Matrix
from oraclecb._cpp.policies.advice cimport Cells
from oraclecb._cpp.policies.solver cimport WeightedPolicies


cdef extern from "policies/stateless.hpp" namespace "ocb" nogil:
    void check_cells(const Cells&, size_t, const char*) except +
    vector[double] read_all(const Matrix&) except +
    void native_policy_losses "ocb::policy_losses"(
        const Cells&, const Matrix&, const Matrix&, const Matrix&, double*) except +
    void native_policy_variances "ocb::policy_variances"(
        const Cells&, const Matrix&, double*) except +
    void native_exp_weights "ocb::exp_weights"(
        const Matrix&, double, const Cells&, size_t, double*) except +
    WeightedPolicies native_low_variance_weights "ocb::low_variance_weights"(
        const Cells&, size_t, double, const Matrix&) except +
