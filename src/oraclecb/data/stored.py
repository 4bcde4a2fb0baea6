"""The parts of a log as plain values, in the files that `Log.write` makes, and back."""

import os
from dataclasses import asdict, dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from oraclecb import _core
from oraclecb._settings import flag, integer
from oraclecb.data.action_ids import action_sets
from oraclecb.data.actions import actions_from_plain, actions_to_plain
from oraclecb.data.bounds import checked_bounds
from oraclecb.data.columns import as_list
from oraclecb.data.contexts import SparseRows
from oraclecb.data.values import plain

FilePath: TypeAlias = str | os.PathLike[str]

# Where a file keeps what belongs to the whole log.
HEADER_KEY = "_oraclecb"
_VERSION = 1


@dataclass
class Header:
    """What belongs to the whole log."""

    outcome: str
    bounds: tuple[float, float]
    actions: Any
    actions_given: bool
    sparse_width: int | None
    omits_zeros: bool = False

    def to_plain(self) -> dict[str, Any]:
        """As JSON's types."""
        return {"version": _VERSION, **asdict(self), "actions": actions_to_plain(self.actions)}

    @classmethod
    def parse(cls, stored: Any) -> Self:
        """The reverse of `to_plain`."""
        try:
            fields = dict(stored)
            if (version := fields.pop("version")) != _VERSION:
                raise ValueError(f"its version is {version!r}; upgrade oraclecb")
            fields["actions"] = actions_from_plain(fields["actions"])
            fields["bounds"] = checked_bounds(tuple(fields["bounds"]))
            flag("actions_given", fields["actions_given"])
            if fields["sparse_width"] is not None:
                integer("sparse_width", fields["sparse_width"], 1)
            return cls(**fields)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"the log's header cannot be read: {error}") from None


def plain_context(contexts: Any, row: int) -> Any:
    """One of a log's contexts as JSON's types."""
    if isinstance(contexts, SparseRows):
        one = contexts.take(np.array([row]))
        return {"columns": one.columns.tolist(), "values": one.values.tolist()}
    if isinstance(contexts, np.ndarray):
        return contexts[row].astype(int if contexts.ndim == 1 else float).tolist()
    return None if contexts is None else plain(contexts[row])


def restore_contexts(column: Any, header: Header | None) -> Any:
    """A column of whole contexts, in a form that a batch takes."""
    if header is None or header.sparse_width is None:
        return column
    try:
        cells = [list(zip(row["columns"], row["values"], strict=True)) for row in as_list(column)]
        places = [place for row in cells for place, _ in row]
        if not all(type(place) is int and 0 <= place < header.sparse_width for place in places):
            raise ValueError("a column is out of range")
        values = np.array([value for row in cells for _, value in row], float).reshape(len(places))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"a sparse context is damaged: {error}") from None
    starts = np.cumsum([0, *map(len, cells)])
    return SparseRows(starts, places, values, header.sparse_width)


def restore_offered(column: list[Any], header: Header | None) -> _core.ActionSets:
    """A column of each event's actions."""
    if header is None:
        return action_sets(column)
    try:
        return action_sets(map(actions_from_plain, column), header.omits_zeros)
    except KeyError as error:
        raise ValueError(f"an event's actions lack their {error}") from None
