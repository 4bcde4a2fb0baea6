from libcpp.string cimport string


cdef extern from "formats/json_writer.hpp" namespace "ocb" nogil:
    string json_list(const double*, size_t) except +
    string listed_shares(const double*, size_t) except +
