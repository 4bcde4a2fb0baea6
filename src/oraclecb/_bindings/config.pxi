# The choice of SIMD path, made once at import.

import os


cdef extern from "support/simd_path.hpp" namespace "ocb":
    cdef enum class SimdPath:
        pass
    SimdPath active_path
    const char* path_name(SimdPath)
    SimdPath widest_path()
    void select_path(const char*) except +


select_path(os.environ.get("ORACLECB_SIMD", "").strip().lower().encode())


def simd_path():
    """The name of the kernels' build that is in use."""
    return path_name(active_path).decode()


def simd_paths():
    """The names of the builds that this CPU can run, narrowest first."""
    return [path_name(<SimdPath>path).decode() for path in range(<int>widest_path() + 1)]
