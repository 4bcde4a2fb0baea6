"""An ERM oracle written in Python, and the policies that it has returned."""

import contextlib
import copy
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.policies._base import ErmOracle, Policy

# A larger array that a function refers to is taken for fixed data, such as a table of policies.
_LARGEST_COPIED_BYTES = 1 << 20


class PythonErm(_core.HostedErm):
    """Keeps an unchanging copy of each policy, since many oracles refit one model in place."""

    def __init__(self, actions: int, oracle: ErmOracle) -> None:
        self.oracle = oracle
        self.policies: dict[int, Policy] = {}

    def best(self, contexts: NDArray[Any], costs: NDArray[np.float64]) -> int:
        """Call the oracle, and return the key of its policy."""
        policy = self.oracle(contexts, costs)
        if not callable(policy):
            raise TypeError(f"oracle must return a policy, a function of contexts; got {policy!r}")
        handle = max(self.policies, default=-1) + 1
        self.policies[handle] = snapshot(policy, {})
        return handle


def snapshot(value: Any, memo: dict[int, Any]) -> Any:
    """A deep copy that, for a function, also copies the variables that it refers to."""
    if isinstance(value, np.ndarray) and value.nbytes > _LARGEST_COPIED_BYTES:
        return value
    if isinstance(value, types.FunctionType):
        return memo[id(value)] if id(value) in memo else _snapshot_function(value, memo)
    # What cannot be copied, such as a module or a lock, is shared.
    with contextlib.suppress(TypeError, RuntimeError, copy.Error):
        return copy.deepcopy(value, memo)
    return value


def _snapshot_function(function: types.FunctionType, memo: dict[int, Any]) -> types.FunctionType:
    memo[id(function)] = function  # in case it refers to itself
    cells = function.__closure__ or ()
    names = [name for name in _names_in(function.__code__) if name in function.__globals__]
    # Functions from other modules are libraries, not state.
    names = [name for name in names if not _is_imported(function.__globals__[name], function)]
    defaults, keywords = function.__defaults__ or (), function.__kwdefaults__ or {}
    groups: list[Any] = [
        [cell.cell_contents if cell != types.CellType() else None for cell in cells],
        [function.__globals__[name] for name in names],
        defaults,
        keywords.values(),
    ]
    copies = [[snapshot(value, memo) for value in group] for group in groups]
    pairs = zip(groups, copies, strict=True)
    if all(new is old for group, copied in pairs for old, new in zip(group, copied, strict=True)):
        return function
    frozen = types.FunctionType(
        function.__code__,
        function.__globals__ | dict(zip(names, copies[1], strict=True)),
        function.__name__,
        tuple(copies[2]),
        tuple(map(types.CellType, copies[0])),
    )
    frozen.__kwdefaults__ = dict(zip(keywords, copies[3], strict=True))
    memo[id(function)] = frozen
    return frozen


def _is_imported(value: object, user: types.FunctionType) -> bool:
    return isinstance(value, types.FunctionType) and value.__globals__ is not user.__globals__


def _names_in(code: types.CodeType) -> set[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*map(_names_in, nested))
