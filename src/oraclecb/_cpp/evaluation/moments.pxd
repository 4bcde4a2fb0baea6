from oraclecb._cpp.core.logged cimport Logged
from oraclecb._cpp.core.matrix cimport Matrix


cdef extern from "evaluation/moments.hpp" namespace "ocb" nogil:
    cdef struct Moments:
        double weight, term, ratio, weight_squared, weight_by_term, weight_by_ratio
        double term_squared, ratio_squared, ratio_by_term
        double absolute_ratio, residual, residual_squared, total_variation
        double largest_ratio, least_residual, largest_residual
        double largest_inverse, largest_share, largest_unplayed

    cdef cppclass MomentInputs:
        Matrix policy, model, other
        bint less_logger, direct, counts
        size_t first_row
        double* ratios
        double* terms

    void merge(Moments&, const Moments&)
    Moments sum_moments(const MomentInputs&, const Logged&, double*, double*) except +
    Moments sum_terms(
        const double*, const double*, const double*, const double*, const double*, size_t, bint
    )
