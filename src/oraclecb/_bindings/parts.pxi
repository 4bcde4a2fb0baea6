# Building the engine's parts by name, and moving their state in and out.

from libcpp.map cimport map as cpp_map
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.string_view cimport string_view


cdef extern from "support/registry.hpp" namespace "ocb":
    ctypedef cpp_map[string, double] Settings

    cdef cppclass Registry[Part]:
        @staticmethod
        shared_ptr[Part] make(const string&, const Settings&) except +

cdef extern from "support/archive.hpp" namespace "ocb":
    string state_of[Part](Part&) except +
    void restore[Part](Part&, string_view) except +


cdef Settings to_settings(dict values) except *:
    cdef Settings settings
    for name, value in values.items():
        settings[(<str>name).encode()] = value
    return settings


cdef inline string_view view_bytes(bytes state):
    return string_view(<const char*>state, len(state))
