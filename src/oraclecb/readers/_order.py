"""A log that is sorted, or in its outcomes' order of arrival, which no single piece of it shows.

A learner mixes a sorted log that it is given in one call. Such a log of many pieces is cut into
others, each a random sample of one sorted stretch.
"""

import itertools
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.data.log import Log

# Sorted stretches are this many times longer than chance would make them. Real streams have shorter
# runs, whose order matters.
_LEAST_EXCESS = 8
# With more stretches than this in a piece, the few that two pieces share do no harm.
_STRETCHES_A_PIECE = 4
# A longer stretch goes through a temporary file. More saves time, and costs memory.
_PIECES_AT_ONCE = 8


class _Ends:
    """The rows at which stretches end. Those of a piece with too many are only counted."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        self.count = 0

    def add(self, rows: NDArray[np.intp]) -> None:
        self.count += len(rows)
        if len(rows) <= _STRETCHES_A_PIECE**2:
            self.rows += rows.tolist()


class OrderCheck:
    """Finds the stretches within which the outcomes are sorted, or each action has one run."""

    def __init__(self) -> None:
        self._pieces = self._events = self._runs = self._long_runs = self._run_start = 0
        self._last: tuple[Any, Any] | None = None
        self._rises, self._falls, self._returns = _Ends(), _Ends(), _Ends()
        self._played: set[int] = set()  # in the open stretch
        self._least = self._most = (np.nan, 0)  # an extreme outcome, and how often it occurs
        self._odd = _core.OddOrder()

    def watching(self, logs: Iterable[Log]) -> Iterator[Log]:
        """The pieces, counted as they pass."""
        for log in logs:
            if len(log):
                self.count(log)
            yield log

    def count(self, log: Log) -> None:
        """Take in the next piece, which is not empty."""
        index, outcomes = log._answers.index.astype(np.intp, copy=False), log._answers.outcome
        self._odd.count(log._batch, outcomes, log._is_reward)
        last_index, last_outcome = self._last or (-1, outcomes[0])
        steps = np.diff(outcomes, prepend=last_outcome)
        self._rises.add(self._events + np.flatnonzero(steps > 0))
        self._falls.add(self._events + np.flatnonzero(steps < 0))
        starts = np.flatnonzero(np.diff(index, prepend=last_index))
        lengths = np.diff(self._events + starts, prepend=self._run_start)
        self._runs, self._run_start = self._runs + len(starts), self._run_start + lengths.sum()
        self._long_runs += int(np.count_nonzero(lengths >= _LEAST_EXCESS))
        self._returns.add(self._events + self._returning(starts, index[starts]))
        self._least = _counted(np.fmin(self._least[0], outcomes.min()), self._least, outcomes)
        self._most = _counted(np.fmax(self._most[0], outcomes.max()), self._most, outcomes)
        self._last = index[-1], outcomes[-1]
        self._pieces, self._events = self._pieces + 1, self._events + len(index)

    def _returning(self, starts: NDArray[np.intp], actions: NDArray[np.intp]) -> NDArray[np.intp]:
        """The starts of those runs whose action has had one in the same stretch."""
        found: list[int] = []
        for start, action in zip(starts, actions, strict=True):
            if action in self._played:
                found.append(start)
                self._played.clear()
            self._played.add(action)
            if len(found) > _STRETCHES_A_PIECE**2:
                return starts
        return np.array(found, np.intp)

    def _stretches(self) -> list[int] | None:
        """The length of each, or None if the log is in an order that a real stream could have."""
        events, returns = self._events, self._returns
        turns = min(self._rises, self._falls, key=lambda ends: ends.count)
        # In a random order, outcomes fall as often as they rise, and both at least this often.
        at_extremes = (count * (1 - count / events) for _, count in (self._least, self._most))
        usual_turns = max(self._rises.count, self._falls.count, *at_extremes)
        # A logger that seldom leaves its favourite has one long run in each stretch.
        has_long_runs = self._long_runs + 1 > 1.5 * (returns.count + 1)
        by_action = has_long_runs and _LEAST_EXCESS * self._runs <= events
        by_outcome = _LEAST_EXCESS * (turns.count + 1) <= usual_turns
        found = [ends for ends, holds in ((returns, by_action), (turns, by_outcome)) if holds]
        fewest = min(found, key=lambda ends: ends.count, default=None)
        if fewest is None or fewest.count >= _STRETCHES_A_PIECE * self._pieces:
            return None
        return [end - start for start, end in itertools.pairwise([0, *fewest.rows, events])]

    @property
    def has_stretches(self) -> bool:
        """Whether the log, or each stretch of it, is sorted by outcome or by action."""
        return self._stretches() is not None

    @property
    def is_sorted(self) -> bool:
        """Whether the log is not in the order of its decisions."""
        return self.has_stretches or self._odd.is_odd()

    @property
    def spans_pieces(self) -> bool:
        """Whether the log is sorted, and came in several pieces."""
        return self._pieces > 1 and self.is_sorted

    def recut(self, logs: Iterable[Log]) -> Iterator[Log]:
        """The same pieces as before, with each stretch mixed."""
        lengths, rng = self._stretches(), np.random.default_rng(0)
        most = _PIECES_AT_ONCE * self._events / self._pieces

        def places(part: Log) -> NDArray[np.float64]:
            return rng.random(len(part)) if lengths else self._odd.places(part._answers.outcome)

        stretches = lengths or [self._events]
        for at, parts in itertools.groupby(_cut(logs, stretches), lambda part: part[0]):
            count = int(np.ceil(stretches[at] / most))
            yield from _reordered((log for _, log in parts), places, count)


def _counted(value: Any, before: tuple[Any, int], outcomes: NDArray[Any]) -> tuple[Any, int]:
    return value, before[1] * (before[0] == value) + int(np.count_nonzero(outcomes == value))


def _cut(logs: Iterable[Log], lengths: list[int]) -> Iterator[tuple[int, Log]]:
    """Parts that each lie in one stretch, with its number."""
    at, left = 0, lengths[0]
    for log in logs:
        while len(log) > left:
            if left:
                yield at, log[:left]
            log, at, left = log[left:], at + 1, lengths[at + 1]
        left -= len(log)
        yield at, log


def _reordered(
    parts: Iterable[Log], places: Callable[[Log], NDArray[np.float64]], count: int
) -> Iterator[Log]:
    """The parts' events in the order of their places, which are from 0 to 1, in `count` logs."""
    placed = ((part, places(part)) for part in parts)
    offsets = [list[int]() for _ in range(count)]

    def in_order(pairs: Iterable[tuple[Log, NDArray[np.float64]]]) -> Log:
        logs, own = zip(*pairs, strict=True)
        return Log.concat(logs)[np.argsort(np.concatenate(own), kind="stable")]

    if count == 1:
        yield in_order(placed)
        return
    with tempfile.TemporaryFile() as file:
        for part, own in placed:
            targets = np.minimum(own * count, count - 1).astype(np.intp)
            for target in np.unique(targets).tolist():
                offsets[target].append(file.tell())
                pickle.dump((part[targets == target], own[targets == target]), file)

        def load(offset: int) -> Any:
            file.seek(offset)
            return pickle.load(file)

        for held in filter(None, offsets):
            yield in_order(map(load, held))
