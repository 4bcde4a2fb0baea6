"""Matching the actions that a log names with those that were on offer, or that a learner has."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb._errors import row_error
from oraclecb.data.actions import ActionsLike
from oraclecb.data.columns import factorise

# More would be no list of prices, but draws from an interval.
_MOST_REAL_IDS = 500


def id_array(action: Any) -> NDArray[Any]:
    """(n,) ids. False and True are the ids 0 and 1."""
    ids = np.asarray(action)
    if ids.dtype.kind == "U":
        # NumPy would turn the integers among strings into strings too.
        ids = np.array(action, dtype=object)
    if ids.ndim != 1:
        raise ValueError(f"action must be 1-D, one id an event, not of shape {ids.shape}")
    return ids.astype(np.uint8) if ids.dtype.kind == "b" else ids


def holds_pages(action: Any) -> bool:
    """Whether a log's `action` has several ids an event."""
    if not isinstance(action, list | tuple):
        if np.ndim(action) != 1 or np.asarray(action).dtype.kind != "O":
            return np.ndim(action) > 1
        action = np.asarray(action)
    return not {list, tuple, np.ndarray}.isdisjoint(map(type, action))


def action_sets(offered: Iterable[Any], omits_zeros: bool = False) -> _core.ActionSets:
    """Each event's own actions. Equal sets are held once."""
    places: dict[tuple[int, int], int] = {}
    sets: list[_core.Actions] = []
    which = []
    for row, each in enumerate(offered):
        try:
            actions = each if isinstance(each, _core.Actions) else _core.Actions(each, omits_zeros)
        except (TypeError, ValueError) as error:
            raise row_error(type(error), "offered", row, f": {error}") from None
        which.append(places.setdefault(actions.digests(), len(sets)))
        if which[-1] == len(sets):
            sets.append(actions)
    return _core.ActionSets(sets, which)


def actions_seen(played: NDArray[Any]) -> ActionsLike:
    """The distinct ids in order, or their count if they are 0, 1, 2, ..."""
    if played.dtype.kind in "iu" and played.size and 0 <= played.min() <= played.max() < 1 << 16:
        # Counting is far quicker than sorting.
        played = np.flatnonzero(np.bincount(played.astype(np.intp, copy=False)))
    if played.dtype.kind == "f" and (np.abs(played) < 2**63).all() and not (played % 1).any():
        return actions_seen(played.astype(np.int64)) if played.size else 1
    values = played.tolist() if played.dtype.kind not in "iu" else np.unique(played).tolist()
    for kind in set(map(type, values)):
        if not issubclass(kind, int | float | str | np.integer | np.floating) or kind is bool:
            _reject(played, [*map(type, values)].index(kind))
        if issubclass(kind, float | np.floating):
            finite = [not isinstance(each, kind) or math.isfinite(each) for each in values]
            if not all(finite):
                _reject(played, finite.index(False))
    if sum(isinstance(each, float) and each % 1 != 0 for each in set(values)) > _MOST_REAL_IDS:
        raise ValueError(
            f"action has over {_MOST_REAL_IDS:,} different fractional numbers; if they come from a "
            "range, give it as actions=Interval(low, high) or --interval, and otherwise list them"
        )
    ids = sorted(set(values), key=lambda each: (isinstance(each, str), each))
    return len(ids) if ids and ids == list(range(len(ids))) else ids or 1


def positions_among(played: NDArray[Any], actions: _core.Actions) -> NDArray[Any]:
    """Where each id stands among the actions."""
    if played.dtype.kind in "iu" and isinstance(actions.ids, range):
        if played.size and not 0 <= played.min() <= played.max() < len(actions):
            _reject(played, int(((played < 0) | (played >= len(actions))).argmax()))
        return played
    position_of = {action: position for position, action in enumerate(actions.ids)}
    distinct, inverse = factorise(played)
    found = np.array([position_of.get(each, -1) for each in distinct], np.int64)[inverse]
    if found.size and found.min() < 0:
        _reject(played, int(found.argmin()))
    return found


def positions_in_sets(played: NDArray[Any], sets: _core.ActionSets) -> NDArray[Any]:
    """Where each id stands among its own event's actions."""
    if len(sets.which) != len(played):
        raise ValueError(f"offered has {len(sets.which)} entries, but action {len(played)}")
    if played.dtype.kind in "iu" and sets.numbered:
        outside = (played < 0) | (played >= sets.sizes())
        if outside.any():
            _reject(played, int(outside.argmax()))
        return played
    found = np.empty(len(played), np.int64)
    for row, (which, action) in enumerate(zip(sets.which.tolist(), played.tolist(), strict=True)):
        if action not in sets.sets[which].ids:
            _reject(played, row)
        found[row] = sets.sets[which].ids.index(action)
    return found


def _reject(played: NDArray[Any], row: int) -> NoReturn:
    value = played[row : row + 1].tolist()[0]
    raise row_error(ValueError, "action", row, f" holds {value!r}, which is not one of the actions")


def for_learner(
    learner: _core.Learner, batch: _core.Batch, index: NDArray[Any], given: bool
) -> tuple[_core.Batch, NDArray[Any]] | None:
    """The batch and the positions played under the learner's own actions, if those should serve.

    They serve if the log only shows which ids were played, or has some of the same ids and no
    features for them. Those that the log did not offer are masked.
    """
    own, logged = learner._usual_actions(), batch.actions
    if own is None or not isinstance(logged, _core.Actions) or own.digests() == logged.digests():
        return None
    if not given:
        return batch.offering(own), positions_among(logged.ids_at(index), own)
    position_of = {action: position for position, action in enumerate(own.ids)}
    if logged.has_features() or any(action not in position_of for action in logged.ids):
        return None
    places = np.array([position_of[action] for action in logged.ids])
    mask = None
    if batch.mask is not None or len(logged) < len(own):
        flags = np.ones(len(logged), bool) if batch.mask is None else batch.mask
        mask = np.zeros((*flags.shape[:-1], len(own)), bool)
        mask[..., places] = flags
    return batch.offering(own, mask), places[index]


def concat_actions(
    parts: Sequence[tuple[_core.Batch, NDArray[Any], bool]],
) -> tuple[_core.Actions | _core.ActionSets, NDArray[Any], NDArray[np.bool_] | None]:
    """The actions, the positions played and the mask of several logs, end to end.

    Each part is a batch, its positions, and whether its actions were given.
    """
    offers = [batch.actions for batch, _, _ in parts]
    indices = [index for _, index, _ in parts]
    # A log that only shows what was played may have had any of the others' actions on offer.
    listed = [batch.actions for batch, _, given in parts if given]
    if not listed:
        ids = [each for offer in offers for each in offer.ids]
        listed = [_core.Actions(actions_seen(id_array(ids)))]
    if isinstance(common := listed[0], _core.Actions):
        for at, (batch, index, given) in enumerate(parts):
            if not given and set(batch.actions.ids).issubset(common.ids):
                places = positions_among(id_array(list(batch.actions.ids)), common)
                offers[at], indices[at] = common, places[index]
    choices = offers[0]
    if not all(
        isinstance(each, _core.Actions) and each.digests() == choices.digests() for each in offers
    ):
        sets: list[_core.Actions] = []
        which = []
        for offer, index in zip(offers, indices, strict=True):
            is_one = isinstance(offer, _core.Actions)
            which.append(len(sets) + (np.zeros(len(index), int) if is_one else offer.which))
            sets += [offer] if is_one else offer.sets
        choices = _core.ActionSets(sets, np.concatenate(which), max(b.width for b, _, _ in parts))
    index, mask = np.concatenate(indices), None
    if any(batch.mask is not None for batch, _, _ in parts):
        width = len(choices) if isinstance(choices, _core.Actions) else choices.width
        mask, start = np.ones((len(index), width), bool), 0
        for batch, _, _ in parts:
            if batch.mask is not None:
                mask[start : start + len(batch), : batch.width] = batch.mask
            start += len(batch)
    return choices, index, mask


def refuse_respellings(played: Any, other_way: str = "") -> None:
    """One action under two spellings would silently count as two."""
    first_like: dict[str, str] = {}
    for action in played if isinstance(played, list) else ():
        plain = unicodedata.normalize("NFKC", str(action)).casefold().strip().removesuffix(".")
        if (other := first_like.setdefault(plain, action)) != action:
            raise ValueError(
                f"the actions {other!a} and {action!a} look like one; spell them alike{other_way}"
            )
