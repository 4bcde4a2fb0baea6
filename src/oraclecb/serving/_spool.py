"""Learned events in an unnamed temporary file, so that memory does not grow with them."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

from oraclecb._json import actions_from_json, actions_to_json
from oraclecb._platform import read_at, write_at
from oraclecb.data.values import plain


class Spool:
    """Chunks of events. A forked child reads its parent's file, and writes to one of its own."""

    def __init__(self) -> None:
        self._chunks: list[tuple[int, int, int]] = []  # each one's file, start and size
        self._process, self._file, self._end = 0, -1, 0

    def write(self, events: list[tuple[Any, ...]]) -> None:
        """Add a chunk, whole or not at all. An event starts with a number, context and actions."""
        try:
            data = pickle.dumps(events, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, AttributeError, TypeError):
            # A feature is of a local type, such as an enum defined in a function.
            data = pickle.dumps([_as_plain(*each) for each in events], pickle.HIGHEST_PROTOCOL)
        if self._process != os.getpid():
            file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, file.close)
            self._process, self._file, self._end = os.getpid(), file.fileno(), 0
        if write_at(self._file, data, self._end) < len(data):
            raise OSError("the temporary folder has no room for the log; pass keep_log=False")
        self._chunks.append((self._file, self._end, len(data)))
        self._end += len(data)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for file, start, size in self._chunks:
            yield from pickle.loads(read_at(file, size, start))


def _as_plain(number: int, context: Any, actions: Any, *rest: Any) -> tuple[Any, ...]:
    context = plain(context) if isinstance(context, dict) else context
    return number, context, actions and actions_from_json(actions_to_json(actions)), *rest
