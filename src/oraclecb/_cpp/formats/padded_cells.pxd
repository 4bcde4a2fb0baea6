from libcpp.string_view cimport string_view


cdef extern from "formats/padded_cells.hpp" namespace "ocb" nogil:
    bint native_has_padded_cells "ocb::has_padded_cells"(string_view, char)
