"""A log of pages: several actions an event."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._core import NO_SLOT, UNKNOWN_ACTION
from oraclecb._errors import row_error
from oraclecb.data.action_ids import (
    actions_seen,
    for_learner,
    id_array,
    positions_among,
    positions_in_sets,
)
from oraclecb.data.bounds import checked_bounds, usual_bounds
from oraclecb.data.log import Log

# Every page is padded to the longest. In a large log that may take this many times its slots.
_MOST_PADDING, _CELLS_ALWAYS_ALLOWED = 64, 1 << 19


class Slots(NamedTuple):
    """The columns that have an entry for each slot."""

    position: NDArray[np.int64]  # (n, k), with NO_SLOT and UNKNOWN_ACTION
    probability: NDArray[np.float64]  # (n, k), and 1 where there is no action
    outcome: NDArray[np.float64]  # (n, k) with NaN for the missing, or (n,) for whole pages
    allowed: NDArray[np.bool_] | None  # (n, k, N), if slots have actions of their own

    @property
    def whole(self) -> bool:
        """Whether an outcome is that of a whole page."""
        return self.outcome.ndim == 1

    def leading(self, column: NDArray[Any]) -> NDArray[Any]:
        """Of each page's first slot with an outcome or, failing that, with an action."""
        answered = 0 if self.whole else ~np.isnan(self.outcome)
        slot = ((self.position >= 0) * (1 + answered)).argmax(axis=1)
        return column if column.ndim == 1 else column[np.arange(len(slot)), slot]


class RankingLog(Log):
    """What `Log` gives for (n, k) actions, or for a list of lists.

    Beneath, it is a plain log of each page's leading slot, which holds the rest of the event.
    """

    def __init__(
        self,
        contexts: Any,
        action: ArrayLike,
        *,
        probability: ArrayLike | None = None,
        loss: ArrayLike | None = None,
        reward: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        bounds: tuple[float, float] | None = None,
        **rest: Any,
    ) -> None:
        if (loss is None) == (reward is None):
            raise TypeError("give exactly one of loss and reward")
        name, given = ("reward", reward) if loss is None else ("loss", loss)
        ids, state = _ids(action)
        shares = _per_slot(1.0 if probability is None else probability, "probability", state)
        if shares.ndim == 1:
            raise ValueError("probability must have one for each slot, given the slots before it")
        shares, outcome = np.where(state >= 0, shares, 1), _per_slot(given, name, state, whole=True)
        _refuse("probability", shares, ~((shares >= 1e-100) & (shares <= 1)), "outside (0, 1]")
        seen = ~np.isnan(outcome) | (outcome.ndim == 1)
        if outcome.ndim == 2:
            _refuse(name, outcome, seen & (state < 0), "for a slot that has no action")
        low, high = (-1e100, 1e100) if bounds is None else checked_bounds(bounds)
        outside = seen & ~((outcome >= low) & (outcome <= high))
        _refuse(name, outcome, outside, f"outside the bounds [{low:g}, {high:g}]")
        bounds = usual_bounds(outcome[seen]) if bounds is None else (low, high)

        allowed = np.asarray(mask) if np.ndim(mask) == 3 else None  # type: ignore[arg-type]
        slots = Slots(state, shares, outcome, allowed)
        listed = any(each is not None for each in (rest.get("actions"), rest.get("offered"), mask))
        if not listed:
            rest["actions"] = actions_seen(id_array(ids[state >= 0]))
        rest[name] = np.nan_to_num(slots.leading(outcome), nan=bounds[0])
        super().__init__(
            contexts,
            slots.leading(ids),
            probability=None if probability is None else slots.leading(shares),
            mask=mask if allowed is None else allowed.any(axis=1),
            bounds=bounds,
            **rest,
        )
        self._actions_given = listed
        self._place(ids, slots)
        self._check_actions()

    def _place(self, ids: NDArray[Any], slots: Slots) -> None:
        """Take these slots, with the positions that their ids have among the log's actions."""
        choices, known = self._batch.actions, slots.position >= 0
        find: Any = positions_among if isinstance(choices, _core.Actions) else positions_in_sets
        columns = np.where(known, ids, slots.leading(ids)[:, None]).T
        found = np.stack([find(column, choices) for column in columns], axis=1).astype(np.int64)
        self._slots = slots._replace(position=np.where(known, found, slots.position))

    def _check_actions(self) -> None:
        position, allowed = self._slots.position, self._slots.allowed
        ordered = np.sort(position, axis=1)
        if (twice := ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(1)).any():
            raise row_error(ValueError, "action", int(twice.argmax()), " names an action twice")
        if allowed is not None and allowed.shape[1] != position.shape[1]:
            raise ValueError(f"mask has {allowed.shape[1]} slots, but action {position.shape[1]}")
        if (available := self._available()) is not None:
            offered = np.take_along_axis(available, np.maximum(position, 0)[..., None], 2)[..., 0]
            if (masked := (~offered & (position >= 0)).any(axis=1)).any():
                raise row_error(ValueError, "action", int(masked.argmax()), " is masked")

    def _available(self) -> NDArray[np.bool_] | None:
        """(n, k, N): the actions that each slot could take, or None if it could take any."""
        mask, choices, width = self._batch.mask, self._batch.actions, self._batch.width
        if self._slots.allowed is not None:
            return self._slots.allowed
        if mask is None and isinstance(choices, _core.ActionSets):
            mask = np.arange(width) < choices.sizes()[:, None]
        shape = (*self._slots.position.shape, width)
        return None if mask is None else np.broadcast_to(mask[..., None, :], shape)

    @property
    def index(self) -> NDArray[np.int64]:
        """(n, k) each action's position; -1 past a page's end, and -2 where it was not logged."""
        return self._slots.position

    @property
    def action(self) -> NDArray[Any]:
        """(n, k) each action's id, or None where a slot has none."""
        known, choices = self.index >= 0, self._batch.actions
        ids = np.maximum(self.index, 0)
        if isinstance(choices, _core.Actions):
            ids = choices.ids_at(ids)
        elif not choices.numbered:
            rows = zip(choices.which.tolist(), ids.tolist(), strict=True)
            ids = np.array([[choices.sets[at].ids[a] for a in row] for at, row in rows], object)
        return ids if known.all() else np.where(known, ids, np.array(None))

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        """(N,), (n, N) or, if slots have actions of their own, (n, k, N); None if all could be."""
        return self._batch.mask if self._slots.allowed is None else self._slots.allowed

    @property
    def probability(self) -> NDArray[Any] | None:
        """(n, k) the chance of each action given the slots before it; NaN where there is none."""
        if not self._has_probability:
            return None
        return np.where(self.index >= 0, self._slots.probability, np.nan)

    @property
    def loss(self) -> NDArray[Any] | None:
        """As `reward`, if the outcomes are losses."""
        return None if self._is_reward else self._slots.outcome

    @property
    def reward(self) -> NDArray[Any] | None:
        """(n, k) with NaN for the missing, or (n,) for whole pages; None if they are losses."""
        return self._slots.outcome if self._is_reward else None

    def _with(self, batch: _core.Batch, index: NDArray[Any], rows: Any = slice(None)) -> Self:
        _, shares, outcome, allowed = self._slots
        slots = Slots(
            index, shares[rows], outcome[rows], None if allowed is None else allowed[rows]
        )
        log = super()._with(batch, slots.leading(index), rows)
        log._slots = slots
        return log

    def _for_learner(self, learner: _core.Learner) -> Self:
        own = learner._usual_actions()
        if own is not None and own.interval is not None:
            raise ValueError(
                f"the log holds rankings, but the learner's actions are {own.interval}"
            )
        found = for_learner(learner, self._batch, self._answers.index, self._actions_given)
        return self if found is None else self._among(found[0])

    def _among(self, batch: _core.Batch) -> Self:
        log = self._with(batch, self.index)
        log._place(self.action, self._slots._replace(allowed=self._allowed_among(batch)))
        return log._with(batch, log.index)

    def _allowed_among(self, batch: _core.Batch) -> NDArray[np.bool_] | None:
        """The slots' own actions, in the columns of a batch that has these actions and more."""
        allowed, own = self._slots.allowed, self._batch.actions
        if allowed is None:
            return None
        places = np.arange(self._batch.width)
        if isinstance(batch.actions, _core.Actions):
            places = positions_among(own.ids_at(places), batch.actions)
        wider = np.zeros((*allowed.shape[:2], batch.width), bool)
        wider[..., places] = allowed
        return wider

    def _simplified(self) -> Log:
        first = Log.__new__(Log)
        vars(first).update(vars(self))
        return first[~np.isnan(self._slots.outcome.reshape(len(self), -1)[:, 0])]

    def _totals(self) -> NDArray[Any]:
        totals: NDArray[Any] = np.nansum(self._slots.outcome.reshape(len(self), -1), axis=1)
        return totals

    def _teach(self, learner: _core.Learner) -> None:
        position, shares, outcome, _ = self._slots
        with learner._learning_many():
            _core.learn_pages(
                learner, self._batch, position, shares, outcome, self.weight, self._is_reward
            )

    @classmethod
    def _joined(cls, parts: Sequence[Self]) -> Self:
        if len({log._slots.whole for log in parts}) > 1:
            raise ValueError("some of the logs have an outcome for each slot, others for each page")
        joined, count = super()._joined(parts), max(log.index.shape[1] for log in parts)

        def stacked(columns: Any, fill: Any) -> NDArray[Any]:
            widened = [_widened(each, count, fill) for each in columns]
            kinds = {each.dtype.kind for each in widened}
            return np.concatenate(widened, dtype=object if len(kinds) > 1 else None)

        position, shares, outcome, allowed = zip(*(log._slots for log in parts), strict=True)
        by_slot = None
        if any(each is not None for each in allowed):
            by_slot = stacked((log._allowed_among(joined._batch) for log in _by_slot(parts)), False)
        columns = stacked(position, NO_SLOT), stacked(shares, 1), stacked(outcome, np.nan)
        joined._place(stacked((log.action for log in parts), 0), Slots(*columns, by_slot))
        return joined

    def __repr__(self) -> str:
        return super().__repr__().replace(" events", f" pages of {self.index.shape[1]} slots")


Log._kinds["ranking"] = RankingLog


def _by_slot(logs: Sequence[RankingLog]) -> list[RankingLog]:
    """Copies in which every slot lists its actions."""
    copies = [log[:] for log in logs]
    for log in copies:
        available, shape = log._available(), (*log.index.shape, log._batch.width)
        log._slots = log._slots._replace(
            allowed=np.ones(shape, bool) if available is None else available
        )
    return copies


def _widened(column: NDArray[Any], count: int, fill: Any) -> NDArray[Any]:
    if column.ndim == 1:
        return column
    widths = [(0, 0), (0, count - column.shape[1]), (0, 0)]
    return np.pad(column, widths[: column.ndim], constant_values=fill)


def as_pages(index: NDArray[np.int64]) -> list[list[int | None]]:
    """Positions with NO_SLOT and UNKNOWN_ACTION, as the lists that `Log` takes."""
    return [[None if at < 0 else at for at in row if at != NO_SLOT] for row in index.tolist()]


def is_list(value: object) -> bool:
    """Whether a cell holds an entry for each slot."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _rows(values: Any) -> Any:
    """A numeric array as it is, and anything else as a list."""
    if isinstance(values, list | tuple):
        return values
    array = np.asarray(values)
    return array if array.dtype.kind in "biuf" else array.tolist()


def page_table(lengths: ArrayLike, fill: Any) -> NDArray[Any]:
    """(n, k), for pages of these lengths. One long page must not make it huge."""
    counts = np.asarray(lengths, np.int64)
    shape = len(counts), int(counts.max(initial=1))
    if shape[0] * shape[1] > max(_MOST_PADDING * int(counts.sum()), _CELLS_ALWAYS_ALLOWED):
        raise ValueError(
            f"one page has {shape[1]:,} slots, where the others have about {np.median(counts):,g}; "
            "leave it out, or keep only its first slots"
        )
    return np.full(shape, fill)


def _padded(rows: Sequence[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    table = page_table(lengths, None)
    cells = [each for row in rows for each in (row if is_list(row) else [row])]
    table[np.arange(table.shape[1]) < lengths[:, None]] = np.fromiter(cells, object, len(cells))
    return table


def _lengths(rows: Sequence[Any]) -> NDArray[np.int64]:
    return np.array([len(row) if is_list(row) else 1 for row in rows], np.int64)


def _ids(action: Any) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """(n, k) ids, and for each slot 0, NO_SLOT or UNKNOWN_ACTION."""
    rows = _rows(action)
    if isinstance(rows, np.ndarray):
        if rows.ndim != 2 or not rows.shape[1]:
            raise ValueError(f"action must have the shape (n,) or (n, k), not {rows.shape}")
        return rows, np.zeros(rows.shape, np.int64)
    lengths = _lengths(rows)
    ids = _padded(rows, lengths)
    state = np.where(np.equal(ids, np.array(None)), UNKNOWN_ACTION, 0)
    state[np.arange(ids.shape[1]) >= lengths[:, None]] = NO_SLOT
    if (empty := (state < 0).all(axis=1)).any():
        raise row_error(ValueError, "action", int(empty.argmax()), " names no action")
    return ids, state


def _per_slot(values: Any, name: str, state: NDArray[Any], whole: bool = False) -> NDArray[Any]:
    """(n, k) with NaN for the missing, or (n,). If `whole`, a lone number is for each page."""
    rows = _rows(values)
    if isinstance(rows, list | tuple) and any(map(is_list, rows)) and len(rows) == len(state):
        lengths, wanted = _lengths(rows), (state != NO_SLOT).sum(axis=1)
        if (wrong := (lengths != wanted) & (lengths != state.shape[1])).any():
            row = int(wrong.argmax())
            message = f" has {lengths[row]} entries, but the page has {wanted[row]} slots"
            raise row_error(ValueError, name, row, message)
        rows = _padded(rows, lengths)
    array = np.asarray(_core.to_outcomes(rows, name), np.float64)
    if array.ndim == 0:
        array = np.broadcast_to(array, state.shape[:1] if whole else state.shape)
    if array.shape not in (state.shape, state.shape[:1]):
        raise ValueError(f"{name} must have the shape {state.shape}, not {array.shape}")
    return array.reshape(state.shape) if state.shape[1] == 1 else array


def _refuse(name: str, values: NDArray[Any], wrong: NDArray[np.bool_], why: str) -> None:
    if wrong.any():
        row = int(np.argwhere(wrong)[0, 0])
        raise row_error(ValueError, name, row, f" holds {values[wrong][0]}, {why}")
