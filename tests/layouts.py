"""The ways in which a caller may hold the same numbers."""

import tempfile

import numpy as np
import pytest


def read_only(array):
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def memory_mapped(array):
    with tempfile.TemporaryFile() as file:
        file.write(array.tobytes())
        file.flush()
        return np.memmap(file, array.dtype, "r", shape=array.shape)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided rows": lambda array: np.repeat(array, 2, axis=0)[::2],
    "strided columns": lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    "negative strides": lambda array: np.flip(np.flip(array).copy()),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "unaligned": unaligned,
}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64", "longdouble", "object"]

each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
each_dtype = pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
