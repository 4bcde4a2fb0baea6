# The C interface: the table of kernels, and compiled oracles.

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New
from libc.stdint cimport uint32_t, uintptr_t
from libc.string cimport memcpy
from libcpp.memory cimport shared_ptr


cdef extern from "oraclecb.h":
    const uint32_t OCB_API_VERSION
    const char* OCB_API_CAPSULE
    const char* OCB_ORACLE_CAPSULE

    ctypedef struct ocb_api:
        pass

    ctypedef struct ocb_oracle:
        uint32_t version
        void* state
        void* predict
        void* update

cdef extern from "capi/capi.hpp" namespace "ocb":
    const ocb_api c_api
    shared_ptr[Oracle] compiled_oracle(const ocb_oracle&) except +


_C_API = PyCapsule_New(<void*>&c_api, OCB_API_CAPSULE, NULL)


def c_api_address():
    """Where the table of C functions is."""
    return <uintptr_t>&c_api


cdef class CompiledOracle(NativeOracle):
    """The base of `oracles.Compiled`."""

    def _from_capsule(self, capsule):
        if not PyCapsule_IsValid(capsule, OCB_ORACLE_CAPSULE):
            raise TypeError(f"expected a capsule named {OCB_ORACLE_CAPSULE.decode()}: {capsule!r}")
        cdef ocb_oracle* plug_in = <ocb_oracle*>PyCapsule_GetPointer(capsule, OCB_ORACLE_CAPSULE)
        self.start(compiled_oracle(plug_in[0]))

    def _from_addresses(self, uintptr_t predict, uintptr_t update, uintptr_t state):
        cdef ocb_oracle plug_in
        plug_in.version, plug_in.state = OCB_API_VERSION, <void*>state
        memcpy(&plug_in.predict, &predict, sizeof(predict))
        memcpy(&plug_in.update, &update, sizeof(update))
        self.start(compiled_oracle(plug_in))
