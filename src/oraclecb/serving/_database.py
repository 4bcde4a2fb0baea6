"""The SQLite file behind a `Pending`.

Outcomes are numbered as they are committed, and only then learned. The learner keeps the number of
the last one as part of its own state, so any checkpoint says by itself where to resume.
"""

import functools
import itertools
import os
import secrets
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oraclecb import _core
from oraclecb._json import actions_from_json, actions_to_json, compact_json, from_json

if TYPE_CHECKING:
    from oraclecb.serving._pending import Pending

_APPLICATION_ID, _VERSION = int.from_bytes(b"OCBP"), 1
# Enough to recognise a learner that has seen the log, without holding all of it in memory.
_MOST_EVENTS_COMPARED = 20_000
_SCHEMA = (
    # Outcomes up to the position `forgotten` have been deleted.
    "CREATE TABLE journal (id INTEGER, forgotten INTEGER)",
    "CREATE TABLE actions (digest INTEGER PRIMARY KEY, json TEXT)",
    "CREATE TABLE waiting (number INTEGER PRIMARY KEY, actions INTEGER, decision TEXT,"
    " deadline REAL)",
    "CREATE TABLE learned (position INTEGER PRIMARY KEY, number INTEGER, actions INTEGER,"
    " decision TEXT, outcome, is_reward INTEGER, weight REAL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_VERSION}",
)
_SETTLE = (
    "INSERT INTO learned SELECT ?, number, actions, decision, ?, ?, ? FROM waiting WHERE number = ?"
)
_LEARNED = "SELECT position, number, actions, decision, outcome, is_reward, weight FROM learned"
# What holds of every row, unless the file was edited or damaged.
_COUNT = "typeof({0}) = 'integer' AND {0} BETWEEN 0 AND 1 << 62".format
_SOUND = {
    "journal": f"typeof(id) = 'integer' AND id >= 0 AND {_COUNT('forgotten')}",
    "waiting": f"{_COUNT('number')} AND typeof(deadline) = 'real'",
    "learned": f"{_COUNT('number')} AND {_COUNT('position')} AND {_COUNT('is_reward')}"
    " AND typeof(outcome) IN ('real', 'blob') AND typeof(weight) = 'real'",
}

# By file, so that running the same code again, as in a notebook, replaces the earlier table.
_open: weakref.WeakValueDictionary[str, _core.PendingTable] = weakref.WeakValueDictionary()


class Database:
    """Each method is one transaction. The table's lock is held around all of them."""

    def __init__(self, path: str) -> None:
        self._path, self._process = path, os.getpid()
        self._latest: tuple[_core.Actions | None, int] = None, 0  # stored actions and their digest
        try:
            self._connection = sqlite3.connect(path, timeout=1, check_same_thread=False)
        except sqlite3.OperationalError as error:
            raise OSError(f"{path}: {error}") from None
        weakref.finalize(self, _close, self._connection, self._process)

    @classmethod
    def attach(cls, table: "Pending", path: str | os.PathLike[str], fsync: bool) -> None:
        """Open the file, bring the table's learner up to date, and load the waiting decisions."""
        name = os.path.realpath(path)
        if (earlier := _open.get(name)) is not None:
            earlier.close()
        database = cls(name)
        try:
            database._prepare(fsync)
            database._resume(table)
        except BaseException as error:
            database.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise OSError(f"{name} is in use by another process") from None
            if type(error) is sqlite3.DatabaseError:
                raise ValueError(f"{name}: {error}") from None
            raise
        _open[name] = table

    @property
    def _db(self) -> sqlite3.Connection:
        if self._process != os.getpid():
            raise RuntimeError("a Pending with a path cannot cross a fork; build it afterwards")
        return self._connection

    def _prepare(self, fsync: bool) -> None:
        db = self._db
        # The lock is kept until the file is closed, which keeps other processes out.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        with db:
            db.execute("BEGIN EXCLUSIVE")
            if not self._one("SELECT count(*) FROM sqlite_master"):
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO journal VALUES (?, 0)", (secrets.randbits(63),))
        if self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise ValueError(f"{self._path} is another program's database")
        if self._one("PRAGMA user_version") != _VERSION:
            raise ValueError(f"{self._path} was written by a later version; upgrade oraclecb")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"PRAGMA synchronous = {'FULL' if fsync else 'NORMAL'}")

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    def _resume(self, table: "Pending") -> None:
        for name, sound in _SOUND.items():
            if self._one(f"SELECT count(*) FROM {name} WHERE NOT ({sound})"):
                raise ValueError(f"{self._path} is damaged, in its table {name!r}")
        journal, forgotten = self._db.execute("SELECT * FROM journal").fetchone()
        position = table._follow(self, journal)
        if position < forgotten:
            raise ValueError(
                f"{self._path} no longer holds the outcomes that this learner lacks; "
                "load the checkpoint that Pending.save wrote last"
            )
        if position == 0 and table.learner.rounds > 0:
            table._refuse_if_learned(list(itertools.islice(self, _MOST_EVENTS_COMPARED)))
        read = self._reader()
        waiting = [
            (number, read(actions, text), deadline)
            for number, actions, text, deadline in self._db.execute("SELECT * FROM waiting")
        ]
        if any(each[1]._signature != table.learner._signature for each in waiting):
            raise self._mismatch()
        for at, _, actions, text, outcome, *feedback in self._db.execute(
            f"{_LEARNED} WHERE position > ?", (position,)
        ):
            decision = read(actions, text)
            if decision._signature != table.learner._signature:
                raise self._mismatch()
            table._relearn(at, decision, _outcome(outcome), *feedback)
        table._load(waiting, self._one("SELECT coalesce(max(number), 0) FROM learned"))

    def _mismatch(self) -> ValueError:
        return ValueError(
            f"{self._path} holds decisions of another kind of learner, or of other actions or "
            "bounds. If the actions change, build with actions=None and give them on each call"
        )

    def _reader(self) -> Any:
        """A function from a row's actions and text to its decision."""

        @functools.lru_cache(maxsize=16)
        def actions_of(digest: int) -> _core.Actions:
            try:
                text = self._one("SELECT json FROM actions WHERE digest = ?", digest)
                return actions_from_json(text)
            except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
                raise ValueError(f"{self._path} is damaged, in its table 'actions'") from None

        return lambda digest, text: from_json(text, actions_of(digest))

    def add(self, number: int, decision: _core.Decision, deadline: float) -> None:
        """Store a new decision, and its actions unless they are there."""
        actions, text, (stored, digest) = decision._offered, compact_json(decision), self._latest
        with self._db as db:
            if actions is not stored:
                digest = (actions.digests()[0] ^ actions.digests()[1]) >> 1
                row = digest, actions_to_json(actions)
                db.execute("INSERT OR IGNORE INTO actions VALUES (?, ?)", row)
            db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?)", (number, digest, text, deadline))
        self._latest = actions, digest

    def settle(
        self, position: int, outcomes: Sequence[tuple[int, Any]], is_reward: bool, weight: float
    ) -> None:
        """Give waiting decisions, by number, outcomes and the positions that follow `position`."""
        with self._db as db:
            for at, (number, outcome) in enumerate(outcomes, position + 1):
                stored = outcome if isinstance(outcome, float) else outcome.astype("<f8").tobytes()
                db.execute(_SETTLE, (at, stored, is_reward, weight, number))
                db.execute("DELETE FROM waiting WHERE number = ?", (number,))

    def unsettle(self, position: int, deadlines: Sequence[tuple[float, int]]) -> None:
        """Take back the outcomes after `position`. The decisions with these numbers wait again."""
        with self._db as db:
            db.executemany(
                "INSERT INTO waiting SELECT number, actions, decision, ? FROM learned"
                " WHERE number = ? AND position > ?",
                [(*each, position) for each in deadlines],
            )
            db.execute("DELETE FROM learned WHERE position > ?", (position,))

    def forget(self, position: int) -> None:
        """Delete the outcomes up to `position`, which a checkpoint holds."""
        self._latest = None, 0
        with self._db as db:
            db.execute("UPDATE journal SET forgotten = max(forgotten, ?)", (position,))
            db.execute("DELETE FROM learned WHERE position <= ?", (position,))
            db.execute(
                "DELETE FROM actions WHERE digest NOT IN"
                " (SELECT actions FROM waiting UNION SELECT actions FROM learned)"
            )

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        read = self._reader()
        for _, number, actions, text, outcome, *feedback in self._db.execute(_LEARNED):
            yield number, *read(actions, text)._choice(), _outcome(outcome), *feedback

    def close(self) -> None:
        """Free the file for others."""
        _close(self._connection, self._process)


def _outcome(stored: float | bytes) -> Any:
    """A number, or an array with one for each slot of a ranking."""
    return np.frombuffer(stored, "<f8").astype(float) if isinstance(stored, bytes) else stored


def _close(connection: sqlite3.Connection, process: int) -> None:
    # Closing folds the write-ahead log into the file, which is the parent's business alone.
    if process == os.getpid():
        connection.close()
