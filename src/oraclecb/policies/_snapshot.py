"""Copies of policies that stay as they are when their model is refitted."""

import contextlib
import copy
import gc
import pickle
from types import BuiltinMethodType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Snapshots share one copy of a larger array for as long as it does not change.
_LARGE_BYTES = 1 << 16
_LEAVES = type, ModuleType, CodeType, str, bytes, int, float, type(None)
_CANNOT_COPY = TypeError, RuntimeError, copy.Error, pickle.PicklingError


class Snapshots:
    """Takes deep copies that also copy the variables that functions refer to.

    A part that cannot be copied, such as a lock or a module, is shared; the rest is still copied.
    """

    def __init__(self) -> None:
        self._large: dict[int, NDArray[Any]] = {}

    def take(self, value: Any) -> Any:
        """A copy of `value` that later changes to the original do not reach."""
        parts = _Parts(value)
        self._large = {id(array): self._copy_of(array) for array in parts.large}
        # deepcopy takes what its memo holds in place of a copy of its own.
        memo: dict[int, Any] = {id(part): part for part in parts.shared} | self._large
        memo |= {id(function): _blank(function) for function in parts.functions}
        for method in parts.methods:
            memo[id(method)] = getattr(_copied(method.__self__, memo), method.__name__)
        changed = [_fill(memo[id(function)], function, memo) for function in parts.functions]
        if not any(changed):
            # Only the original of a function can be pickled.
            memo |= {id(function): function for function in parts.functions}
        return _copied(value, memo)

    def _copy_of(self, array: NDArray[Any]) -> NDArray[Any]:
        last = self._large.get(id(array))
        if last is not None and last.dtype == array.dtype:
            may_hold_nan = array.dtype.kind in "fc"
            if np.array_equal(last, array) or (may_hold_nan and np.array_equal(last, array, True)):
                return last
        return np.array(array)


class _Parts:
    """What a value holds that deepcopy would fail on, not look into, or copy wastefully."""

    def __init__(self, value: Any) -> None:
        self.shared: list[Any] = []
        self.large: list[NDArray[Any]] = []
        self.functions: list[FunctionType] = []
        self.methods: list[BuiltinMethodType] = []
        seen, waiting = set(), [value]
        while waiting:
            part = waiting.pop()
            if id(part) not in seen:
                seen.add(id(part))
                waiting += self._visit(part)

    def _visit(self, part: Any) -> list[Any]:
        """Note the part if it needs care, and return those inside it."""
        if isinstance(part, FunctionType):
            self.functions.append(part)
            return _variables(part)
        if isinstance(part, BuiltinMethodType) and not isinstance(part.__self__, _LEAVES):
            self.methods.append(part)
            return [part.__self__]
        if type(part) in (np.ndarray, np.memmap):
            if part.nbytes > _LARGE_BYTES and not part.dtype.hasobject:
                (self.large if _can_change(part) else self.shared).append(part)
        elif isinstance(part, ModuleType):
            self.shared.append(part)
        elif not isinstance(part, _LEAVES) and not hasattr(type(part), "__deepcopy__"):
            try:
                part.__reduce_ex__(4)
            except _CANNOT_COPY:
                self.shared.append(part)
            else:
                return [each for each in gc.get_referents(part) if not _is_named_function(each)]
        return []


def _can_change(array: NDArray[Any]) -> bool:
    return array.flags.writeable or (isinstance(array.base, np.ndarray) and _can_change(array.base))


def _is_named_function(value: object) -> bool:
    """Held by an object, such a function is taken for code and not for state."""
    return isinstance(value, FunctionType) and "<" not in value.__qualname__


def _copied(value: Any, memo: dict[int, Any]) -> Any:
    with contextlib.suppress(*_CANNOT_COPY):
        return copy.deepcopy(value, memo)
    return value


def _variables(function: FunctionType) -> list[Any]:
    return [
        *(cell.cell_contents for cell in function.__closure__ or () if _is_set(cell)),
        *(function.__globals__[name] for name in _global_names(function)),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]


def _blank(function: FunctionType) -> FunctionType:
    """The copy exists before its variables do, since they may refer back to it."""
    cells = tuple(CellType() for _ in function.__closure__ or ())
    blank = FunctionType(function.__code__, dict(function.__globals__), closure=cells)
    blank.__dict__.update(function.__dict__)
    return blank


def _fill(blank: FunctionType, function: FunctionType, memo: dict[int, Any]) -> bool:
    """Give the copy its variables. True if any but a function differs from the original's."""
    changed = False

    def copied(value: Any) -> Any:
        nonlocal changed
        result = _copied(value, memo)
        changed |= result is not value and not isinstance(value, FunctionType)
        return result

    for new, old in zip(blank.__closure__ or (), function.__closure__ or (), strict=True):
        if _is_set(old):
            new.cell_contents = copied(old.cell_contents)
    for name in _global_names(function):
        blank.__globals__[name] = copied(function.__globals__[name])
    blank.__defaults__ = tuple(map(copied, function.__defaults__ or ()))
    keywords = function.__kwdefaults__ or {}
    blank.__kwdefaults__ = {name: copied(value) for name, value in keywords.items()}
    return changed


def _is_set(cell: CellType) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def _global_names(function: FunctionType) -> list[str]:
    """Those that it may read, but for functions from other modules: libraries, not state."""
    scope = function.__globals__
    return [
        name
        for name in _names_in(function.__code__) & scope.keys()
        if not isinstance(scope[name], FunctionType) or scope[name].__globals__ is scope
    ]


def _names_in(code: CodeType) -> set[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names_in, nested))
