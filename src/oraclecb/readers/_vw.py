"""Logs in Vowpal Wabbit's formats, as text or as JSON."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.data.actions import ActionsLike, Interval
from oraclecb.data.contexts import ParsedRecords
from oraclecb.data.log import Log
from oraclecb.data.ranking_log import as_pages, page_table
from oraclecb.readers import _files
from oraclecb.readers._formats import without_comments
from oraclecb.readers._options import Options
from oraclecb.readers._survey import Malformed, Survey, extremes_of
from oraclecb.readers._vw_features import decode_each, decoder

_LONGEST_EVENT = 1 << 28
# Unless the caller gives the count, an id past both of these is taken for a mistake, since every
# smaller id would be an action too.
_USUAL_ACTIONS, _ACTIONS_AN_EVENT = 1 << 16, 100
_EVENT, _ACTION, _COST, _PROBABILITY = range(4)  # the fields of a parsed slot
# What an event chose, by the format of a text or by a name in JSON.
_LABELS = {"ccb": "slots", "slates": "slate", "cats": "number"}
_JSON_MARKS = {'"_slot_id"': "slate", '"_slots"': "slots", '"_label_ca"': "number"}


class VwLog:
    """Reads one file."""

    columns = None

    def __init__(self, path: str, kind: str, options: Options) -> None:
        if options.named_columns() or options.features is not None or options.ignore:
            raise ValueError(f"the format {kind} has no columns to name")
        self.name, self.kind, self.bounds, self._options = path, kind, options.bounds, options
        self._syntax = kind if kind.endswith("json") else "text"
        start = "" if self._syntax == "text" else _files.head(path, options.encoding)
        self._labels = _LABELS.get(kind) or next(
            (labels for mark, labels in _JSON_MARKS.items() if mark in start), "action"
        )
        # Without sets of their own, events have the actions 1, 2, ... or an interval.
        self._has_sets = kind in ("cb_adf", "ccb", "slates") or '"_multi"' in start
        self.infers_actions = not self._has_sets
        self.numbers_its_actions = self.infers_actions and self._labels == "action"
        self._count, self._interval = None, None
        if options.actions is not None and self._labels != "number":
            self._count = self._count_of(options.actions)
        elif isinstance(options.actions, Interval):
            self._interval = options.actions
        elif options.actions is not None:
            raise ValueError("its actions are numbers, so actions must be an Interval")
        self._malformed, self._unlabelled = Malformed(options.on_error), ""

    def _count_of(self, actions: Any) -> int:
        if self._has_sets:
            raise ValueError(f"actions cannot be given: in {self.kind}, each event has its own")
        given = _core.Actions(actions).given()
        count = given if isinstance(given, int) else len(_core.Actions(given))
        if given not in (count, list(range(1, count + 1))):
            raise ValueError(f"in {self.kind}, actions must be a count or the ids 1, 2, ...")
        return count

    def add_to(self, survey: Survey, keep_unlabelled: bool = False) -> None:
        """A quick pass over the labels alone."""
        self._malformed = Malformed(self._options.on_error)
        for _, parsed in self._parsed(False, True, keep_unlabelled):
            self._include(parsed, survey)

    def surveyed_actions(self, survey: Survey) -> ActionsLike | None:
        """None where each event has its own."""
        if self._labels == "number":
            return self._interval or _range_of(survey)
        return None if self._has_sets else list(range(1, self._largest(survey) + 1))

    def logs(self, survey: Survey | None, whole: bool, labelled: bool = True) -> Iterator[Log]:
        """The events, as one log or in pieces. Unless `labelled`, labels may be made up."""
        self._malformed, self._unlabelled = Malformed(self._options.on_error), ""
        seen = Survey() if survey is None else survey.copy()
        events = unlabelled = first = 0
        for text, parsed in self._parsed(whole, False, not labelled):
            kept = self._include(parsed, seen)
            events, unlabelled = events + len(parsed.cost), unlabelled + parsed.skipped
            first = first or parsed.first_skipped_line
            if len(parsed.cost[kept]):
                yield self._log(text, parsed, kept, seen)
        if unlabelled:
            self._unlabelled = (
                f"left out {unlabelled:,} of {events + unlabelled:,} events, which have no label "
                f"or are marked _skipLearn; the first is on line {first}"
            )

    def contexts(self) -> Iterator[tuple[Any, Any, Any]]:
        """The contexts, actions and masks of all events, with a label or without."""
        if self._labels == "number":
            for text, parsed in self._parsed(False, False, True):
                yield self._contexts(text, parsed), None, None
            return
        survey = Survey()
        if self.infers_actions:
            self.add_to(survey, keep_unlabelled=True)
        for log in self.logs(survey, whole=False, labelled=False):
            is_unknown = self.infers_actions and log.mask is None and self._count is None
            yield log.contexts, None if is_unknown else log._batch.actions, log.mask

    def notes(self) -> list[str]:
        """What the user should be told, once it has been read."""
        return [*self._malformed.notes(), *filter(None, [self._unlabelled])]

    @property
    def skipped(self) -> int:
        """How many malformed events the last pass left out."""
        return self._malformed.count

    def without_events(self) -> Log:
        """Refuses a file that has none."""
        raise ValueError(f"read as {self.kind}, it has no event with a label")

    def _largest(self, survey: Survey) -> int:
        return self._count or int(max(survey.played, default=1))

    def _include(self, parsed: _core.Parsed, survey: Survey) -> Any:
        """Check and count one more piece. Returns the subscript of the events to keep."""
        if parsed.malformed:
            self._malformed.add(parsed.first_complaint, parsed.malformed)
        fits: Any = np.ones(len(parsed.cost), bool)
        costs = _by_slot(parsed, _COST, np.nan) if self._labels == "slots" else parsed.cost[:, None]
        if self.bounds is not None:
            outside = (costs < self.bounds[0]) | (costs > self.bounds[1])
            fits, first = ~outside.any(axis=1), costs[np.arange(len(fits)), outside.argmax(axis=1)]
            self._leave_out(parsed, ~fits, f"the cost {{}} is outside {self.bounds}", first)
        if self._interval is not None:
            beyond = fits & (
                parsed.value.clip(self._interval.low, self._interval.high) != parsed.value
            )
            self._leave_out(
                parsed, beyond, f"the action {{}} is outside {self._interval}", parsed.value
            )
            fits &= ~beyond
        elif self._labels == "number":
            survey.played.update(extremes_of(parsed.value[fits]))
        elif self.infers_actions:
            ids = parsed.action.copy()
            np.maximum.at(ids, parsed.listed_event, parsed.listed)
            plausible = max(_USUAL_ACTIONS, _ACTIONS_AN_EVENT * (survey.events + len(ids)))
            beyond = fits & (ids > (self._count or plausible))
            problem = f"is past the {self._count} that there are"
            if self._count is None:
                problem = "is far too large for so few events; if that many are meant, give actions"
            self._leave_out(parsed, beyond, f"the action {{}} {problem}", ids)
            fits &= ~beyond
            survey.played.add(int(ids[fits].max(initial=1)))
            survey.all_lead &= parsed.all_lead
            survey.repeats_lead |= parsed.repeats_lead
        kept = slice(None) if fits.all() else np.flatnonzero(fits)
        survey.count(costs[kept])
        return kept

    def _leave_out(self, parsed: _core.Parsed, bad: Any, problem: str, values: Any) -> None:
        if bad.any():
            line, value = parsed.line[bad][0], values[bad][0]
            self._malformed.add(f"line {line}: {problem.format(value)}", int(bad.sum()))

    def _contexts(self, text: bytes, parsed: _core.Parsed) -> ParsedRecords:
        decode = decoder(text, self._syntax != "text")
        return ParsedRecords.of(parsed.contexts, parsed.context_spans, decode)

    def _log(self, text: bytes, parsed: _core.Parsed, kept: Any, seen: Survey) -> Log:
        contexts = self._contexts(text, parsed)
        action: NDArray[Any] = parsed.action
        parts: dict[str, Any] = {"probability": parsed.probability[kept], "loss": parsed.cost[kept]}
        parts |= {"weight": parsed.weight[kept], "bounds": seen.bounds or self.bounds}
        if self._has_sets:
            parts["offered"] = _core.ActionSets(parsed.sets, parsed.set_of_event[kept])
        elif self._labels == "number":
            action, parts["actions"] = parsed.value, self._interval or _range_of(seen)
        else:
            count = self._largest(seen)
            # Under --eval, the leading ids are a policy's choices, and not the available actions.
            mask = None if seen.all_lead and seen.repeats_lead else _mask(parsed, count)
            parts |= {"actions": range(1, count + 1), "mask": mask if mask is None else mask[kept]}
        contexts = contexts if isinstance(kept, slice) else contexts.take(kept)
        if self._labels in ("slots", "slate"):
            return self._pages(contexts, parsed, kept, parts)
        return Log(contexts, action[kept], **parts)

    def _pages(self, contexts: Any, parsed: _core.Parsed, kept: Any, parts: dict[str, Any]) -> Log:
        index = _by_slot(parsed, _ACTION, _core.NO_SLOT)[kept].astype(np.int64)
        parts["probability"] = _by_slot(parsed, _PROBABILITY, np.nan)[kept]
        if self._labels == "slots":
            parts["loss"] = _by_slot(parsed, _COST, np.nan)[kept]
        if len(parsed.listed):
            parts["mask"] = _allowed(parsed)[kept, :, : parts["offered"].width]
        pages: Any = index if (index >= 0).all() else as_pages(index)
        return Log(contexts, pages, **parts)

    def _parsed(
        self, whole: bool, labels_only: bool, keep_unlabelled: bool
    ) -> Iterator[tuple[bytes, _core.Parsed]]:
        def pieces() -> Iterator[tuple[bytes, _core.Parsed]]:
            line = 1
            for text in [b"".join(self._blocks())] if whole else self._blocks():
                parsed = _core.Parsed(
                    text,
                    self._syntax,
                    self._has_sets,
                    line,
                    partial(decode_each, decoder(text, self._syntax != "text")),
                    labels_only=labels_only,
                    keep_unlabelled=keep_unlabelled,
                    skip_malformed=self._malformed.skips,
                    labels=self._labels,
                )
                line += parsed.lines
                yield text, parsed

        return _files.read_ahead(pieces())

    def _blocks(self) -> Iterator[bytes]:
        """Runs of whole events."""
        goes_on = _is_in_event if self._has_sets and self._syntax == "text" else None
        too_long = ValueError(f"an event is longer than the limit of {_LONGEST_EVENT >> 20} MiB")
        with _files.Utf8File(self.name, self._options.encoding) as file:
            try:
                texts = file.blocks(_files.BLOCK_SIZE, _LONGEST_EVENT, goes_on)
                for at, text in enumerate(texts):
                    if len(text) > _files.BLOCK_SIZE + _LONGEST_EVENT:
                        raise too_long
                    yield text if at else without_comments(text)
            except _files.TooLong:
                raise too_long from None


def _is_in_event(lines: bytes, _: bool) -> bool:
    return not lines.isspace()


def _range_of(survey: Survey) -> Interval:
    if len(survey.played) < 2:
        raise ValueError("it shows no range of actions; give them as an Interval")
    return Interval(min(survey.played), max(survey.played))


def _places(parsed: _core.Parsed) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each slot's event, and its place there."""
    events = parsed.slots[:, _EVENT].astype(np.int64)
    return events, np.arange(len(events)) - np.searchsorted(events, events)


def _by_slot(parsed: _core.Parsed, field: int, absent: float) -> NDArray[np.float64]:
    events, places = _places(parsed)
    table = page_table(np.bincount(events, minlength=len(parsed.cost)), float(absent))
    table[events, places] = parsed.slots[:, field]
    return table


def _allowed(parsed: _core.Parsed) -> NDArray[np.bool_]:
    events, places = _places(parsed)
    sizes = _core.ActionSets(parsed.sets, parsed.set_of_event).sizes()
    shape = len(sizes), int(places.max()) + 1, int(sizes.max())
    if math.prod(shape) > 1 << 32:
        raise ValueError("its slots list their actions among too many to hold at once")
    allowed = np.zeros(shape, bool)
    allowed[events, places] = np.arange(shape[2]) < sizes[events, None]
    listing = events[parsed.listed_event], places[parsed.listed_event]
    allowed[listing] = False
    allowed[*listing, parsed.listed] = True
    return allowed


def _mask(parsed: _core.Parsed, count: int) -> NDArray[np.bool_] | None:
    if len(parsed.listed) == 0:
        return None
    if len(parsed.action) * count > 1 << 32:
        raise ValueError(f"lines list their actions among {count:,}: too many to hold at once")
    mask = np.ones((len(parsed.action), count), bool)
    mask[parsed.listed_event] = False
    # An id past the count belongs to an event that is left out.
    mask[parsed.listed_event, np.minimum(parsed.listed, count) - 1] = True
    return None if mask.all() else mask
