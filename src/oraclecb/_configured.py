"""Constructor arguments that stay readable, so that repr, copying and pickling are written once."""

import copy
import inspect
import os
import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from oraclecb import _core
from oraclecb.storage import rebuild
from oraclecb.storage.names import public_names

T = TypeVar("T")

# A catalogue of actions would fill the screen.
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxdict, _BRIEF.maxother = 1, 6, 120


class Configured:
    """An object that its settings and its native state rebuild exactly."""

    _settings: dict[str, Any]

    if TYPE_CHECKING:

        def _state(self) -> _core.State: ...
        def _restore(self, state: _core.State) -> None: ...

    def _default_parts(self) -> dict[str, Any]:
        """What None stands for, in the settings where a later release may choose otherwise."""
        return {}

    def _stored_settings(self) -> dict[str, Any]:
        """The constructor's arguments, as files and pickles hold them."""
        parts = self._default_parts().items()
        return self._settings | {name: part for name, part in parts if self._settings[name] is None}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file for `oraclecb.load`. If this fails, an existing file is unharmed.

        A model file holds no code. If this object holds a Python function, pickle it instead.
        """
        from oraclecb.storage import model_file

        model_file.save(self, path)

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        """Check and apply new values of the adjustable settings."""
        raise NotImplementedError

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        parts = {name: repr(part) for name, part in self._default_parts().items()}
        shown = (
            f"{name}={_BRIEF.repr(value)}"
            for name, value in self._settings.items()
            if _BRIEF.repr(value) not in (defaults.get(name), parts.get(name))
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        kind = type(self)
        return rebuild, (public_names().get(kind, kind), self._stored_settings(), self._state())


def _defaults(kind: type) -> dict[str, str]:
    parameters = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
    return {name: repr(each.default) for name, each in parameters.items()}


class Setting(Generic[T]):
    """A constructor argument, readable under its own name."""

    def __init__(self, *, adjustable: bool = False) -> None:
        self._adjustable = adjustable

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: Configured, owner: type) -> T: ...
    def __get__(self, instance: Configured | None, owner: type) -> Any:
        if instance is None:
            return self
        value = instance._settings[self._name]
        # An edit would reach later copies and files, but not the object itself.
        return copy.deepcopy(value) if type(value) in (list, dict) else value

    def __set__(self, instance: Configured, value: T) -> None:
        if not self._adjustable:
            raise AttributeError(f"{self._name} is fixed at construction")
        settings = {**instance._settings, self._name: value}
        instance._adjust(settings)
        instance._settings = settings
