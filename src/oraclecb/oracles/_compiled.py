"""A regression oracle written in C, Cython or Numba."""

import ctypes
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core


class Compiled(_core.CompiledOracle):
    """An oracle in machine code, which runs inside the native loop without the GIL.

    Its state is its own, so it is not copied at construction and cannot be pickled or saved.
    The signatures are those of `ocb_oracle` in oraclecb.h; see `oraclecb.get_include`.

    Args:
        capsule: A capsule that holds an `ocb_oracle`. Or else give these three:
        predict: A `numba.cfunc` or a ctypes function.
        update: Another function of the same kind.
        state: A contiguous array, whose address both get as their first argument.
    """

    def __init__(
        self,
        capsule: object = None,
        *,
        predict: Any = None,
        update: Any = None,
        state: NDArray[Any] | None = None,
    ) -> None:
        if capsule is not None:
            if not (predict is update is state is None):
                raise TypeError("give a capsule or functions, not both")
            self._from_capsule(capsule)
        else:
            usable = isinstance(state, np.ndarray) and state.flags.carray
            if state is not None and not usable:
                raise TypeError("state must be a contiguous, writeable NumPy array")
            where = 0 if state is None else state.ctypes.data
            self._from_addresses(_address("predict", predict), _address("update", update), where)
        self._held = capsule, predict, update, state

    @property
    def state(self) -> NDArray[Any] | None:
        """The array that it was given."""
        return self._held[3]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a compiled oracle holds addresses, so it cannot be copied or pickled")


def _address(name: str, function: Any) -> int:
    pointer = getattr(function, "ctypes", function)
    if not isinstance(pointer, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        raise TypeError(f"{name} must be a numba.cfunc or a ctypes function, not {function!r}")
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
