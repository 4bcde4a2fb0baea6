"""Reading logs from files and frames, whole or in pieces."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar

from oraclecb.data.action_ids import refuse_respellings
from oraclecb.data.actions import ActionsLike
from oraclecb.data.bounds import usual_bounds
from oraclecb.data.groups import Groups, given_groups
from oraclecb.data.log import Log
from oraclecb.readers._columns import ColumnRoles
from oraclecb.readers._files import naming
from oraclecb.readers._formats import VW_FORMATS
from oraclecb.readers._open import formats_of, open_readers
from oraclecb.readers._options import Options
from oraclecb.readers._order import OrderCheck
from oraclecb.readers._sources import sources_of
from oraclecb.readers._survey import Survey, extremes_of
from oraclecb.readers._table_log import KEEP_APART, TableLog
from oraclecb.readers._vw import VwLog

T = TypeVar("T")
Readers = Sequence[TableLog | VwLog]


def read_log(
    source: Any,
    *,
    format: str | None = None,
    action: str | None = None,
    probability: str | None = None,
    loss: str | None = None,
    reward: str | None = None,
    weight: str | None = None,
    slot: str | None = None,
    group: str | Literal[False] | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    actions: ActionsLike | None = None,
    bounds: tuple[float, float] | None = None,
    categories: Sequence[str] = (),
    encoding: str = "utf-8",
    decimal: str | None = None,
    dayfirst: bool | None = None,
    on_error: str = "raise",
) -> Log:
    """The log in a local file, a folder, a frame, or a list of those.

    Args:
        format: "csv", "tsv", "parquet", "jsonl", or Vowpal Wabbit's "cb", "cb_adf", "ccb",
            "slates", "cats", "json" or "dsjson". By default it is told from the content, as is the
            compression.
        action: The column of the actions played. By default, this column and the next four are
            recognised by their usual names.
        probability: The column of the probabilities with which those actions were drawn.
        loss: The column of the outcomes, if less is better.
        reward: The column of the outcomes, if more is better.
        weight: The column of how many events each row stands for.
        group: As for `Log`: a column, which stays a feature unless it is left out, or False.
        slot: The column of the slots, if each row is one slot of some page. The result is a log of
            rankings, and a probability is that of the action in its slot.
        features: The columns of the context. By default all others, but for those whose names
            suggest an outcome or a row's id.
        ignore: Columns to leave out.
        actions: As for `Log`. For "cb", how many there are.
        bounds: As for `Log`.
        categories: Columns to read as text, even where they hold numbers.
        encoding: Of the text, by Python's name for it.
        decimal: "." or ",", for a CSV file whose numbers do not show their decimal mark.
        dayfirst: Whether 01/02/2026 is the first of February, for a CSV file whose dates do not
            show it.
        on_error: "raise" refuses a malformed record, and names its line. "skip" leaves such
            records out, with a warning that counts them.
    """
    options = {name: value for name, value in locals().items() if name != "source"}
    return LogSource(source, **options).read()


class LogSource:
    """The files or frames of a log, which can be read any number of times. See `read_log`.

    Attributes:
        columns: After a reading, the parts that the first table's columns played, if it has any.
        skipped: After a reading, how many malformed records it left out.
    """

    def __init__(self, source: Any, **options: Any) -> None:
        self._options, self._sources = Options(**options), sources_of(source)
        self.columns: ColumnRoles | None = None
        self.skipped = 0
        self._told: set[str] = set()

    @cached_property
    def format(self) -> str:
        """That of its first file."""
        return formats_of(self._sources[:1], self._options)[0]

    @property
    def numbers_its_actions(self) -> bool:
        """Whether its actions are 1, 2, ..., as under Vowpal Wabbit's --cb."""
        if self.format not in VW_FORMATS:
            return False
        return open_readers(self._sources[:1], self._options, labelled=False, whole=False)[
            0
        ].numbers_its_actions

    def read(self) -> Log:
        """All of it, in memory."""
        if self.format in ("csv", "tsv"):
            # Trusting the first rows for the types saves a pass, unless later ones disagree.
            with contextlib.suppress(ValueError):
                return self._read(guess=True)
        return self._read(guess=False)

    def _read(self, guess: bool) -> Log:
        readers = open_readers(self._sources, self._options, labelled=True, whole=True, guess=guess)
        # Files in the format "cb" must agree on the count of actions.
        agrees = self._options.slot is not None or (len(readers) > 1 and self.numbers_its_actions)
        logs = list(self._logs(readers, self._survey(readers) if agrees else None, whole=True))
        log = logs[0] if len(logs) == 1 else Log.concat(logs)
        if self._options.bounds is None and len(logs) > 1:
            stated = [reader.bounds for reader in readers]
            log._bounds = _widest(
                stated, extremes_of(log.loss if log.reward is None else log.reward)
            )
        if self._options.group is not None and not isinstance(log._group, Groups):
            log._group = given_groups(self._options.group, log.contexts)
        if not log._actions_given:
            with naming(readers[0].name):
                refuse_respellings(log.actions, KEEP_APART)
        return log

    def __iter__(self) -> Iterator[Log]:
        """Pieces that agree on the bounds and the actions, in flat memory."""
        return self._stream(guess=False)[0]

    def feed(self, learn: Callable[[Iterable[Log], int | None], T]) -> T:
        """The result of `learn(pieces, how many events they have if that is known)`.

        It may be called again, and must then start afresh. The first call trusts the start of a
        table for its types, actions and bounds, which saves two passes unless later rows disagree.
        A log that turns out to be sorted comes again, mixed.
        """

        def attempt(guess: bool) -> T:
            (pieces, events), order = self._stream(guess), OrderCheck()
            result = learn(order.watching(pieces), events)
            if not order.spans_pieces:
                return result
            mixed = OrderCheck()
            result = learn(mixed.watching(order.recut(self._stream(guess)[0])), events)
            # The stretches may themselves be sorted by a feature.
            if order.has_stretches and mixed.spans_pieces:
                return learn(mixed.recut(order.recut(self._stream(guess)[0])), events)
            return result

        if self.format not in VW_FORMATS and self._options.on_error == "raise":
            with contextlib.suppress(ValueError):
                return attempt(guess=True)
        return attempt(guess=False)

    def contexts(self) -> Iterator[tuple[Any, Any, Any]]:
        """Pieces of (contexts, actions, mask), from files that need not have outcomes.

        The actions are a `_core.Actions`, a `_core.ActionSets`, or None if neither the file nor the
        options give them.
        """
        readers = open_readers(self._sources, self._options, labelled=False, whole=False)
        self.columns = readers[0].columns
        for reader in readers:
            with naming(reader.name):
                yield from reader.contexts()
        self._finish(readers)

    def _stream(self, guess: bool) -> tuple[Iterator[Log], int | None]:
        readers = open_readers(
            self._sources, self._options, labelled=True, whole=False, guess=guess
        )
        bounds = {reader.bounds for reader in readers}
        survey = None
        is_open = self._options.slot is not None or any(each.infers_actions for each in readers)
        if None in bounds or len(bounds) > 1 or is_open:
            survey = self._survey(readers, guess)
        events = survey.events if survey and survey.is_complete else None
        return self._logs(readers, survey, whole=False), events

    def _survey(self, readers: Readers, guess: bool = False) -> Survey:
        survey = Survey()
        for reader in readers:
            with naming(reader.name):
                if guess and isinstance(reader, TableLog):
                    reader.add_to(survey, most_pieces=2)
                else:
                    reader.add_to(survey)
        survey.bounds = _widest([reader.bounds for reader in readers], survey.extremes)
        with naming(readers[0].name):
            survey.actions = readers[0].surveyed_actions(survey)
        return survey

    def _logs(self, readers: Readers, survey: Survey | None, whole: bool) -> Iterator[Log]:
        self.columns, events = readers[0].columns, 0
        for reader in readers:
            with naming(reader.name):
                for log in reader.logs(survey, whole):
                    events += len(log)
                    yield log
        if not events:
            with naming(readers[0].name):
                yield readers[0].without_events()
        self._finish(readers)

    def _finish(self, readers: Readers) -> None:
        self.skipped = sum(reader.skipped for reader in readers)
        for reader in readers:
            for note in reader.notes():
                if note not in self._told or reader.skipped:
                    warnings.warn(f"{reader.name}: {note}" if reader.name else note, stacklevel=2)
                self._told.add(note)


def _widest(stated: list[Any], extremes: list[float]) -> tuple[float, float]:
    """Of the bounds that some files state, and those that the outcomes suggest for the others."""
    each = [bounds or usual_bounds(extremes) for bounds in stated]
    return min(low for low, _ in each), max(high for _, high in each)
