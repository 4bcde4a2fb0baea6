# Every kernel, called without the GIL. Arrays come as addresses, as they do in oraclecb.capi.

from libc.stdint cimport int64_t

from oraclecb.capi cimport ocb_api, ocb_import

cdef const ocb_api* api = ocb_import()


def last_error():
    return api.last_error().decode()


def inverse_gap(size_t predictions, size_t mask, size_t rows, size_t n, double gamma, size_t out):
    with nogil:
        status = api.inverse_gap(
            <double*>predictions, <unsigned char*>mask, rows, n, gamma, <double*>out)
    return status


def certificate(
    size_t shares, size_t predictions, size_t mask, size_t rows, size_t n, double k, size_t out
):
    with nogil:
        status = api.certificate(
            <double*>shares, <double*>predictions, <unsigned char*>mask, rows, n, k, <double*>out)
    return status


def policy_losses(
    size_t table, size_t cell, size_t rounds, size_t policies, size_t played, size_t losses,
    size_t shares, size_t out,
):
    with nogil:
        status = api.policy_losses(
            <void*>table, cell, rounds, policies, <int64_t*>played, <double*>losses,
            <double*>shares, <double*>out)
    return status


def policy_variances(
    size_t table, size_t cell, size_t rounds, size_t policies, size_t weights, size_t n, size_t out
):
    with nogil:
        status = api.policy_variances(
            <void*>table, cell, rounds, policies, <double*>weights, n, <double*>out)
    return status


def exp_weights(
    size_t losses, double eta, size_t advice, size_t cell, size_t policies, size_t n, size_t out
):
    with nogil:
        status = api.exp_weights(
            <double*>losses, eta, <void*>advice, cell, policies, n, <double*>out)
    return status


def low_variance_weights(
    size_t table, size_t cell, size_t rounds, size_t policies, size_t n, double rho,
    size_t penalty, size_t out,
):
    with nogil:
        status = api.low_variance_weights(
            <void*>table, cell, rounds, policies, n, rho, <double*>penalty, <double*>out)
    return status
