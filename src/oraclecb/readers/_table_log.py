"""A table's rows as the events of a log."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.data.action_ids import actions_seen, holds_pages, positions_among, refuse_respellings
from oraclecb.data.actions import ActionsLike
from oraclecb.data.columns import as_list, factorise
from oraclecb.data.contexts import FeatureTable
from oraclecb.data.groups import Groups
from oraclecb.data.log import Log
from oraclecb.data.ranking_log import is_list, page_table
from oraclecb.data.stored import Header, restore_offered
from oraclecb.readers._columns import ColumnRoles
from oraclecb.readers._contexts import contexts_of
from oraclecb.readers._files import read_ahead
from oraclecb.readers._open_bandit import item_features
from oraclecb.readers._options import Options
from oraclecb.readers._survey import Malformed, Survey
from oraclecb.readers._table import TableFile

T = TypeVar("T")

_NUMERIC = "probability", "loss", "reward", "weight"
_MOST_SLOTS = 200
_LARGEST, _LARGEST_WEIGHT = 1e100, 1e15
_TOTAL = re.compile(r"(?i)((grand|sub)\W?)?(totals?|totaal|totale|totalt|gesamt|summe|sum)\W*")
KEEP_APART = ", or list all the actions to keep them apart"


class _BadCells(Exception):
    """These rows of a piece do not hold what is `wanted` in a column."""

    def __init__(self, rows: NDArray[np.bool_], name: str, wanted: str) -> None:
        self.rows, self.name, self.wanted = rows, name, wanted


class Played(NamedTuple):
    """The distinct ids in a piece, and each row's place among them."""

    ids: NDArray[Any]
    places: NDArray[np.intp]


class TableLog:
    """Reads one table. Without the columns of a log, only its contexts can be asked for."""

    numbers_its_actions = False

    def __init__(
        self, name: str | None, table: TableFile, columns: ColumnRoles, options: Options
    ) -> None:
        self.name, self.columns, self._table, self._roles = name, columns, table, columns.roles
        self._header = header = None if table.header is None else Header.parse(table.header)
        self._outcome = "loss" if "loss" in self._roles else "reward"
        self.bounds = options.bounds or (header.bounds if header else None)
        self._malformed, self._on_error = Malformed(options.on_error), options.on_error
        actions = options.actions
        self._actions_given = actions is not None or header is None or header.actions_given
        if actions is not None and "offered" in self._roles:
            raise ValueError(
                f"the column {self._roles['offered']!r} gives each row its own actions"
            )
        if actions is None and header is not None:
            actions = header.actions
        elif actions is None and name and "action" in self._roles and "offered" not in self._roles:
            actions = item_features(name, table, self._roles["action"], options)
        self._actions = None if actions is None else _core.Actions(actions)
        self._interval = None if self._actions is None else self._actions.interval
        self._slots: list[float] = []
        self.infers_actions = actions is None and self._roles.keys().isdisjoint(["offered", "mask"])

    def prepare(self, guess: bool) -> None:
        """The first step, which the files of a log all take before any is read."""
        uses = dict.fromkeys(self.columns.features, "feature")
        uses |= {name: "quantity" for name in self.columns.quantities if name in uses}
        uses |= {name: "category" for name in self.columns.categories if name in uses}
        for role, name in self._roles.items():
            if role == "group":
                # As a number, a long id would be rounded.
                uses.setdefault(name, "feature" if name == "event_group" else "category")
                continue
            uses[name] = "number" if role in _NUMERIC else "id" if role == "action" else "feature"
            if role == "action" and name in self.columns.categories:
                uses[name] = "category"
            if role == "slot" or (role == "action" and self._interval):
                uses[name] = "number"
        self._table.prepare(uses, guess)

    def add_to(self, survey: Survey, most_pieces: int | None = None) -> None:
        """One pass over the actions and outcomes."""

        def count(piece: FeatureTable) -> None:
            outcomes = self._numbers(self._outcome, piece)
            if self.infers_actions:
                survey.played.update(self._played(piece).ids.tolist())
            if "slot" in self._roles:
                survey.slots.update(np.unique(self._numbers("slot", piece)).tolist())
            survey.count(outcomes)

        names = [
            self._roles[role] for role in ("action", self._outcome, "slot") if role in self._roles
        ]
        counted = sum(1 for _ in itertools.islice(self._each(count, names), most_pieces))
        survey.is_complete &= counted != most_pieces

    def surveyed_actions(self, survey: Survey) -> ActionsLike | None:
        """None unless some of the log's files only show which were played."""
        if not survey.played:
            return None
        actions = actions_seen(_id_array(list(survey.played)))
        refuse_respellings(actions, KEEP_APART)
        return actions

    def logs(self, survey: Survey | None, whole: bool) -> Iterator[Log]:
        """The events, in pieces or, where it can be, as one log."""
        actions, bounds = self._actions, survey.bounds if survey else self.bounds
        if self.infers_actions and survey and survey.actions is not None:
            actions = _core.Actions(survey.actions)
        names = list(dict.fromkeys([*self._roles.values(), *self.columns.features]))
        self._slots = sorted(survey.slots) if survey else []
        if len(self._slots) > _MOST_SLOTS:
            raise ValueError(f"{self._roles['slot']!r} has {len(self._slots):,} different slots")
        logs = self._each(lambda piece: self._log(piece, actions, bounds), names, whole)
        return logs if whole else read_ahead(logs)

    def contexts(self) -> Iterator[tuple[Any, Any, Any]]:
        """The contexts, actions and masks, in pieces."""
        names = [self._roles[role] for role in ("offered", "mask") if role in self._roles]
        for parts in self._each(self._unlabelled, [*names, *self.columns.features]):
            if self._table.hollow_line and not self.columns.has_actions:
                raise ValueError(
                    f"line {self._table.hollow_line} has only empty cells, so it could be a "
                    "context or a gap; delete it, or add a column that numbers the rows"
                )
            yield parts

    def notes(self) -> list[str]:
        """What the user should be told, once it has been read."""
        both = Malformed(self._on_error)
        for own in self._table.malformed, self._malformed:
            if own.count:
                both.add(own.first, own.count)
        return [*self.columns.notes(), *self._table.notes(), *both.notes()]

    @property
    def skipped(self) -> int:
        """How many malformed rows the last pass left out."""
        return self._table.malformed.count + self._malformed.count

    def without_events(self) -> Log:
        """Only a written log may be empty."""
        if self._header is None:
            raise ValueError("the table has no rows" + "".join(f"; {n}" for n in self.notes()))
        nothing: dict[str, Any] = {self._outcome: [], "probability": [], "bounds": self.bounds}
        nothing["actions"] = self._actions or 1
        return Log(None, np.zeros(0, int), **nothing)

    def _each(
        self, build: Callable[[FeatureTable], T], names: list[str], whole: bool = False
    ) -> Iterator[T]:
        """What `build` makes of each piece. A row that it refuses is named, or left out."""
        self._malformed, start = Malformed(self._on_error), 0
        pieces = self._table.pieces(names)
        # Leaving a row out builds its piece again, which must then be small.
        if whole and not self._malformed.skips and (parts := list(pieces)):
            pieces = iter([FeatureTable.concat(parts)])
            del parts
        for piece in pieces:
            rows, start = np.arange(start, start + len(piece)), start + len(piece)
            while len(piece):
                try:
                    built = build(piece)
                except (_BadCells, TypeError, ValueError) as error:
                    kept = np.flatnonzero(~self._leave_out(error, rows))
                    piece, rows = piece.take(kept), rows[kept]
                else:
                    yield built
                    break

    def _leave_out(self, error: Exception, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Raises unless malformed rows are to be skipped. `rows` are the piece's in the file."""
        table = self._table
        if isinstance(error, _BadCells):
            first, name, wanted = int(rows[error.rows][0]), error.name, error.wanted
            self._malformed.add(lambda: table.complaint(first, name, wanted), int(error.rows.sum()))
            return error.rows
        if (row := getattr(error, "row", None)) is None:
            raise ValueError(str(error)) from None
        problem = vars(error)["without_row"]
        self._malformed.add(lambda: f"{table.locate(int(rows[row]), table.names[0])[0]}: {problem}")
        return np.asarray(rows == rows[row])

    def _log(self, piece: FeatureTable, actions: _core.Actions | None, bounds: Any) -> Log:
        offered = self._offered(piece)
        mask = self._mask(piece, offered)
        parts: dict[str, Any] = {"mask": mask, "bounds": bounds, **self._feedback(piece)}
        contexts = self._contexts(piece)
        if self._interval:
            return Log(contexts, self._numbers("action", piece), actions=self._interval, **parts)
        played = self._played(piece)
        if self._has_pages(piece) or "slot" in self._roles:
            parts |= {"actions": actions} if offered is None else {"offered": offered}
            log = Log(contexts, self._pages(piece, played, parts), **parts)
            log._actions_given = not self.infers_actions and self._actions_given
            return log
        if offered is not None:
            parts["offered"] = offered
            return Log(contexts, played.ids[played.places], **parts)
        if actions is None:
            actions = _core.Actions(actions_seen(played.ids) if mask is None else mask.shape[1])
        # By positions, since a string for each row would take longer than all the rest.
        is_known = np.array([each in actions.ids for each in played.ids.tolist()])
        self._require(is_known[played.places], "action", "one of the actions")
        index = positions_among(played.ids, actions)[played.places]
        log = Log(contexts, index, actions=len(actions), **parts)
        log = log._with(log._batch.offering(actions, log.mask), index)
        # Actions that were only seen to be played leave a learner free to have others.
        log._actions_given = not self.infers_actions and self._actions_given
        return log

    def _has_pages(self, piece: FeatureTable) -> bool:
        name = self._roles["action"]
        return name in self._table.nested and holds_pages(as_list(piece.columns[name]))

    def _pages(self, piece: FeatureTable, played: Played, parts: dict[str, Any]) -> Any:
        """Each row's ids. Where a row is one slot, the other `parts` are put in their slots too."""
        ids = played.ids[played.places]
        if self._has_pages(piece):
            cells, rest = as_list(piece.columns[self._roles["action"]]), iter(ids.tolist())
            return [[None if each is None else next(rest) for each in _items(row)] for row in cells]
        slots = self._numbers("slot", piece)
        self._require(np.isin(slots, self._slots), "slot", "a slot that the first rows have")
        is_own = slots[:, None] == self._slots
        for role in parts.keys() & {"probability", self._outcome}:
            parts[role] = np.where(is_own, parts[role][:, None], np.nan)
        return np.where(is_own, ids.astype(object)[:, None], np.array(None))

    def _unlabelled(self, piece: FeatureTable) -> tuple[Any, Any, Any]:
        offered = self._offered(piece)
        actions = self._actions if offered is None else offered
        return self._contexts(piece), actions, self._mask(piece, offered)

    def _contexts(self, piece: FeatureTable) -> Any:
        for name in self.columns.features:
            if (rows := too_large(piece.columns[name])) is not None:
                raise _BadCells(rows, name, "a finite number")
        return contexts_of(piece, self.columns, self._header)

    def _require(self, fits: NDArray[np.bool_], role: str, wanted: str) -> None:
        if not fits.all():
            self._refuse(~fits, role, wanted)

    def _refuse(self, rows: NDArray[np.bool_], role: str, wanted: str) -> NoReturn:
        raise _BadCells(rows, self._roles[role], wanted)

    def _feedback(self, piece: FeatureTable) -> dict[str, Any]:
        parts: dict[str, Any] = {
            role: self._numbers(role, piece) for role in _NUMERIC if role in self._roles
        }
        if name := self._roles.get("group"):
            parts["group"] = Groups(name, np.fromiter(as_list(piece.columns[name]), object))
        return parts

    def _numbers(self, role: str, piece: FeatureTable) -> NDArray[np.float64]:
        column = piece.columns[self._roles[role]]
        if self._roles[role] in self._table.nested and self._has_pages(piece):
            return self._slot_numbers(role, as_list(column))
        is_array = isinstance(column, np.ndarray)
        values = np.array(column if is_array else [*map(_float, as_list(column))], float)
        if role in ("action", "slot") or (role == "probability" and self._interval):
            fits, wanted = np.isfinite(values), "a plain number"
        elif role == "probability":
            fits, wanted = (values > 0) & (values <= 1), "a probability in (0, 1]"
        elif role == "weight":
            fits, wanted = (values >= 0) & (values <= _LARGEST_WEIGHT), "a weight from 0 to 1e15"
        else:
            low, high = self.bounds or (-_LARGEST, _LARGEST)
            fits = (low <= values) & (values <= high)
            wanted = f"a number within {self.bounds}" if self.bounds else "a plain number"
        self._require(fits, role, wanted)
        return values

    def _slot_numbers(self, role: str, cells: list[Any]) -> NDArray[np.float64]:
        """(n, k), with NaN where a slot has none. The log checks their range."""
        rows = [_items(cell) for cell in cells]
        values = page_table([*map(len, rows)], np.nan)
        for at, row in enumerate(rows):
            values[at, : len(row)] = [*map(_float, row)]
        given = np.array([len(row) - row.count(None) for row in rows])
        self._require((~np.isnan(values)).sum(axis=1) == given, role, "a number for each slot")
        return values

    def _played(self, piece: FeatureTable) -> Played:
        name = self._roles["action"]
        column = piece.columns[name]
        rows = None
        if self._has_pages(piece):
            cells = [[each for each in _items(row) if each is not None] for row in as_list(column)]
            rows = np.repeat(np.arange(len(cells)), [*map(len, cells)])
            distinct = [each for row in cells for each in row]
            places = np.arange(len(distinct))
        elif name in self._table.nested:
            distinct, places = as_list(column), np.arange(len(column))
        else:
            distinct, places = factorise(column)
        ids = [*map(_action_id, distinct)]
        wanted = "an action's id, which is a number or a string"
        if self._actions is not None:
            # Text does not tell the id 7 from the id "7".
            known: dict[Any, Any] = {str(each): each for each in self._actions.ids}
            known |= {each: each for each in self._actions.ids}
            ids = [each if each is None else known.get(each, known.get(str(each))) for each in ids]
            wanted = "one of the actions"
        if None in ids:
            bad = np.array([each is None for each in ids])[places]
            self._refuse(
                bad if rows is None else np.bincount(rows, bad, len(piece)) > 0, "action", wanted
            )
        for at, each in enumerate(ids if self.infers_actions and rows is None else ()):
            if is_total(each, places, at):
                wanted = "an action; delete a row of totals, or list the actions if it is one"
                self._refuse(places == at, "action", wanted)
        return Played(_id_array(ids), places)

    def _offered(self, piece: FeatureTable) -> _core.ActionSets | None:
        if "offered" not in self._roles:
            return None
        return restore_offered(as_list(piece.columns[self._roles["offered"]]), self._header)

    def _mask(self, piece: FeatureTable, offered: _core.ActionSets | None) -> Any:
        if "mask" not in self._roles:
            return None
        rows = [
            each.tolist() if isinstance(each, np.ndarray) else each
            for each in as_list(piece.columns[self._roles["mask"]])
        ]
        if isinstance(rows[0], list) and rows[0] and is_list(rows[0][0]):
            return _slot_masks(rows)
        if offered is not None:
            sizes = offered.sizes().tolist()
        else:
            first = rows[0] if isinstance(rows[0], list) else ()
            sizes = [len(self._actions or first)] * len(rows)
        fits = [
            isinstance(flags, list) and len(flags) == size == sum(map(flags.count, (0, 1)))
            for flags, size in zip(rows, sizes, strict=True)
        ]
        self._require(np.array(fits), "mask", "true or false for each action")
        mask = np.zeros((len(rows), max(sizes) if offered is None else offered.width), bool)
        for row, flags in enumerate(rows):
            mask[row, : len(flags)] = flags
        return mask


def too_large(column: Any) -> NDArray[np.bool_] | None:
    """Which rows hold a number past the limit; None if none does."""
    is_float = isinstance(column, np.ndarray) and column.dtype.kind == "f"
    if is_float and max(-np.fmin.reduce(column), np.fmax.reduce(column)) > _LARGEST:
        return np.asarray(abs(column) > _LARGEST)
    return None


def is_total(action: Any, places: NDArray[np.intp], own: int) -> bool:
    """Whether an id marks a spreadsheet's row of totals. Its rows have the place `own`."""
    found = _TOTAL.fullmatch(action) if isinstance(action, str) else None
    return found is not None and (found[1] is not None or int((places == own).sum()) == 1)


def _float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _items(cell: Any) -> list[Any]:
    """A page's cell as a list, in which None is missing."""
    items = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return [None if each != each else each for each in (items if is_list(items) else [items])]


def _slot_masks(rows: list[Any]) -> NDArray[np.bool_]:
    pages = [np.array([*row], bool, ndmin=2) for row in rows]
    masks = np.zeros((len(pages), *np.max([page.shape for page in pages], axis=0)), bool)
    for mask, page in zip(masks, pages, strict=True):
        mask[: page.shape[0], : page.shape[1]] = page
    return masks


def _action_id(value: Any) -> int | float | str | None:
    if isinstance(value, str):
        return str.__str__(value) or None
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else None
    number = _float(value)
    if not abs(number) <= 2**53:
        return None
    return int(number) if number.is_integer() else number


def _id_array(ids: list[Any]) -> NDArray[Any]:
    return np.array(ids, np.int64 if all(type(each) is int for each in ids) else object)
