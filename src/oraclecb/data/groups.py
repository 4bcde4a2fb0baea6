"""Which events of a log belong together, such as those of one user."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb.data.columns import as_list
from oraclecb.data.contexts import FeatureTable, SparseRows

_WHO = "user|visitor|customer|client|member|account|subscriber"
# Matched at the end of a name whose words are set apart by spaces.
_ID_NAME = re.compile(rf"\b(({_WHO}) ?(id|uuid|guid|key)|uid)$")
_BARE_NAME = re.compile(rf"\b({_WHO})$")
# A feature called just "user" with fewer values is more likely a kind of user.
_FEWEST_BARE_IDS = 20
# Names are looked for in this many events, spread over the log, and in no more of a table's cells.
_EVENTS_SEARCHED, _CELLS_SEARCHED = 200, 20_000
_BY_KEY = "decision key"


class Groups(NamedTuple):
    """One id an event, and what to call them in a result."""

    name: str
    ids: NDArray[Any]


def given_groups(group: Any, contexts: Any) -> Groups | bool:
    """The argument `group` of a log. True leaves it to `usual_groups`, and False means none."""
    if group is None or group is False:
        return group is None
    if isinstance(group, Groups):
        return group
    if isinstance(group, str):
        if (path := _paths(contexts).get(group)) is None:
            raise ValueError(f"group: the contexts have no feature {group!r}")
        return Groups(group, _feature(contexts, path))
    if not hasattr(group, "__len__") or np.shape(group) != (len(contexts),):
        raise ValueError(
            f"group must be a feature's name, False, or {len(contexts)} ids, one for each event"
        )
    ids = np.asarray(group)
    return Groups("group", ids if ids.dtype.kind in "iu" else np.array(group, object))


def usual_groups(contexts: Any) -> Groups | None:
    """By the first feature that is named like the id of a user."""
    paths = _paths(contexts)
    for pattern in _ID_NAME, _BARE_NAME:
        for name, path in paths.items():
            if not pattern.search(_words(name)):
                continue
            ids = _feature(contexts, path)
            if pattern is _ID_NAME or len(set(map(str, ids))) >= _FEWEST_BARE_IDS:
                return Groups(name, ids)
    return None


def names_an_id(name: str) -> bool:
    """Whether it is a usual name for the id of a user."""
    return bool(_ID_NAME.search(_words(name)))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def key_groups(digests: Any) -> Groups:
    """By the digests of decisions' keys. A decision without one has 0, and stands alone."""
    return Groups(_BY_KEY, np.array([str(each) if each else None for each in digests], object))


def concat_groups(parts: Sequence[tuple[Groups | bool, int]]) -> Groups | bool:
    """Those of several logs, which are given with their lengths, end to end."""
    given = [own for own, _ in parts if isinstance(own, Groups)]
    if not given:
        return any(own for own, _ in parts)
    if len(given) < len(parts) and any(own.name != _BY_KEY for own in given):
        raise ValueError("some of the logs have a group, and others have none")
    ids = [own.ids if isinstance(own, Groups) else np.full(rows, None) for own, rows in parts]
    return Groups(given[0].name, np.concatenate(ids, dtype=object))


def leaves(record: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each feature of nested dicts, with the keys that lead to it."""
    for key, value in (record or {}).items():
        if isinstance(value, dict):
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value


def _paths(contexts: Any) -> dict[str, tuple[Any, ...]]:
    """The features that hold single values or none, by name."""
    if isinstance(contexts, np.ndarray | SparseRows):
        return {}
    is_table = isinstance(contexts, FeatureTable)
    count = min(_EVENTS_SEARCHED, _CELLS_SEARCHED // (len(contexts.columns) + 1 if is_table else 1))
    rows = range(0, len(contexts), len(contexts) // max(count, 1) + 1)
    paths = (
        _without_value(path)
        for row in rows
        for path, value in leaves(contexts[row])
        if isinstance(value, str | int | float | np.number | None)
    )
    return {".".join(map(str, path)).removesuffix("="): path for path in paths}


def _without_value(path: tuple[Any, ...]) -> tuple[Any, ...]:
    """Vowpal Wabbit's users write a category as the key "name=value". Its path ends in "name="."""
    name, sign, _ = str(path[-1]).partition("=")
    return (*path[:-1], name + sign) if sign else path


def _feature(contexts: Any, path: tuple[Any, ...]) -> NDArray[Any]:
    if isinstance(contexts, FeatureTable):
        values, path = as_list(contexts.column(path[0])), path[1:]
    else:
        values = [contexts[row] for row in range(len(contexts))]
    for key in path:
        values = [_member(each, key) for each in values]
    return np.fromiter(values, object, len(values))


def _member(record: Any, key: Any) -> Any:
    if not isinstance(record, dict):
        return None
    if str(key).endswith("="):
        return next(
            (own.removeprefix(key) for own in map(str, record) if own.startswith(key)), None
        )
    return record.get(key)
