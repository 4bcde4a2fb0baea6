"""The model file: a JSON header, the arrays that it names, and a checksum."""

import hashlib
import json
import math
import os
import struct
from typing import Any

import numpy as np

from oraclecb._config import __version__
from oraclecb._files import replacing
from oraclecb._platform import when_free
from oraclecb.data.actions import actions_from_plain, actions_to_plain
from oraclecb.storage import migration, rebuild
from oraclecb.storage.names import public_names, public_types

_MAGIC, _VERSION = b"ORACLECB", 2
_START = struct.Struct("<8sIQ")  # the magic, the version and the length of the header
_DIGEST_BYTES = 32
_DTYPES = "|u1", "<u2", "<u4", "<u8", "|i1", "<i2", "<i4", "<i8", "<f4", "<f8"
_FAULTS = AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RuntimeError


class _Writer:
    """Turns values into JSON, and collects the arrays that follow it."""

    def __init__(self) -> None:
        self.arrays: list[memoryview] = []
        self._size = 0

    def array(self, values: np.ndarray[Any, Any]) -> dict[str, Any]:
        self.arrays.append(np.ascontiguousarray(values).reshape(-1).data)
        self._size += values.nbytes
        start = self._size - values.nbytes
        return {"dtype": values.dtype.str, "shape": values.shape, "start": start}

    def setting(self, value: Any, role: str) -> Any:
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, int | float | str | tuple):
            return value
        if isinstance(value, dict):  # JSON would turn integer keys into text
            return {"items": list(value.items())}
        kind = type(value)
        if kind not in public_names():
            raise TypeError(
                f"a model file holds no code, but the {role} is {value!r}; use pickle instead"
            )
        settings = {
            name: actions_to_plain(item) if name == "actions" else self.setting(item, name)
            for name, item in value._stored_settings().items()
        }
        return {"type": public_names()[kind], "settings": settings}

    def state(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {name: self.state(child) for name, child in node.items()}
        if isinstance(node, list):
            return [self.state(child) for child in node]
        # JSON has no infinity.
        if isinstance(node, np.ndarray) or not math.isfinite(node):
            return self.array(np.asarray(node))
        return node


def save(model: Any, path: str | os.PathLike[str], **notes: Any) -> None:
    """Write a learner or an oracle, atomically. `notes` go into the header."""
    writer = _Writer()
    header = {"model": writer.setting(model, "model"), "written_by": __version__, **notes}
    header["state"] = writer.state(model._state().to_dict())
    text = json.dumps(header, allow_nan=False, separators=(",", ":")).encode()
    start = _START.pack(_MAGIC, _VERSION, len(text))
    digest = hashlib.sha256()
    with replacing(path) as draft, draft.open("wb") as file:
        for part in memoryview(start + text), *writer.arrays:
            digest.update(part)
            file.write(part)
        file.write(digest.digest())


def load(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """The model and the header. Nothing in the file is used before its checksum is checked."""
    with when_free(lambda: open(path, "rb", buffering=0)) as file:
        start = file.read(_START.size)
        if len(start) < _START.size or not start.startswith(_MAGIC):
            raise ValueError(f"{os.fspath(path)} is not an oraclecb model file")
        rest = memoryview(file.read())
    body, digest = rest[:-_DIGEST_BYTES], hashlib.sha256(start)
    digest.update(body)
    if digest.digest() != rest[-_DIGEST_BYTES:]:
        raise ValueError(f"{os.fspath(path)} is damaged or cut short: its checksum is wrong")
    _, version, length = _START.unpack(start)
    if not 1 <= version <= _VERSION:
        raise ValueError(f"{os.fspath(path)} has format version {version}; upgrade oraclecb")
    try:
        header = json.loads(bytes(body[:length]))
        kind, settings = _recipe(header["model"], body[length:])
        state = _state(header["state"], body[length:])
        del body, rest  # so that a migration can free the old state before it builds the model
        if version < _VERSION:
            settings, state = migration.to_format_2(kind, settings, state)
        return rebuild(kind, settings, state), header
    except _FAULTS as error:
        raise ValueError(f"{os.fspath(path)} is not a valid model: {error}") from None


def _array(node: dict[str, Any], data: memoryview) -> np.ndarray[Any, Any]:
    if node["dtype"] not in _DTYPES or min(node["shape"], default=0) < 0:
        raise ValueError("it has an array of an unknown type or shape")
    values = np.frombuffer(data, node["dtype"], math.prod(node["shape"]), node["start"])
    return values.reshape(node["shape"])


def _recipe(node: dict[str, Any], data: memoryview) -> tuple[type, dict[str, Any]]:
    """A class and its constructor's arguments."""
    settings = {
        name: actions_from_plain(item) if name == "actions" else _setting(item, data)
        for name, item in node["settings"].items()
    }
    return public_types()[node["type"]], settings


def _setting(node: Any, data: memoryview) -> Any:
    if not isinstance(node, dict):
        return node
    if "dtype" in node:
        return _array(node, data)
    if "items" in node:
        return dict(node["items"])
    kind, settings = _recipe(node, data)
    return kind(**settings)


def _state(node: Any, data: memoryview) -> Any:
    if isinstance(node, list):
        return [_state(child, data) for child in node]
    if not isinstance(node, dict):
        return node
    if "dtype" in node:
        values = _array(node, data)
        return values if values.ndim else values.item()
    return {name: _state(child, data) for name, child in node.items()}
