# oraclecb for Cython callers; include/oraclecb.h documents it.
# Add oraclecb.get_include() to the include directories.

from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef extern from "oraclecb.h" nogil:
    enum:
        OCB_API_VERSION
    const char* OCB_API_CAPSULE
    const char* OCB_ORACLE_CAPSULE

    ctypedef struct ocb_api:
        uint32_t version, size
        const char* (*last_error)() noexcept nogil
        int (*inverse_gap)(
            const double* predictions, const uint8_t* mask, size_t rows, size_t actions,
            double gamma, double* out) noexcept nogil
        int (*certificate)(
            const double* probabilities, const double* predictions, const uint8_t* mask,
            size_t rows, size_t actions, double k, double* out) noexcept nogil
        int (*policy_losses)(
            const void* table, size_t cell_bytes, size_t rounds, size_t policies,
            const int64_t* played, const double* losses, const double* probabilities,
            double* out) noexcept nogil
        int (*policy_variances)(
            const void* table, size_t cell_bytes, size_t rounds, size_t policies,
            const double* weights, size_t actions, double* out) noexcept nogil
        int (*exp_weights)(
            const double* losses, double eta, const void* advice, size_t cell_bytes,
            size_t policies, size_t actions, double* out) noexcept nogil
        int (*low_variance_weights)(
            const void* table, size_t cell_bytes, size_t rounds, size_t policies, size_t actions,
            double rho, const double* penalty, double* out) noexcept nogil

    ctypedef struct ocb_oracle:
        uint32_t version
        void* state
        int (*predict)(
            void* state, const double* context, size_t features, const int64_t* actions,
            size_t count, double* losses) noexcept nogil
        int (*update)(
            void* state, const double* context, size_t features, int64_t action, double loss,
            double weight) noexcept nogil

cdef extern from "oraclecb.h":
    const ocb_api* ocb_import() except NULL
