"""Matching the actions that a log names with those that were on offer, or that a learner has."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb._action import ActionsLike
from oraclecb.learners.base import Learner


def actions_seen(played: NDArray[Any]) -> ActionsLike:
    """The distinct ids in order, or their count if they are 0, 1, 2, ..."""
    if played.dtype.kind in "iu" and played.size and 0 <= played.min() <= played.max() < 1 << 16:
        # Counting is far quicker than sorting.
        played = np.flatnonzero(np.bincount(played.astype(np.intp, copy=False)))
    if played.dtype.kind == "f":
        whole = np.isfinite(played) & (np.floor(played) == played)
        if not whole.all():
            _reject(played, int(whole.argmin()))
        return actions_seen(played.astype(np.int64)) if played.size else 1
    values = played.tolist() if played.dtype.kind not in "iu" else np.unique(played).tolist()
    for row, value in enumerate(values):
        if not isinstance(value, int | str | np.integer) or isinstance(value, bool):
            _reject(played, row)
    ids = sorted(set(values), key=lambda each: (isinstance(each, str), each))
    return len(ids) if ids and ids == list(range(len(ids))) else ids or 1


def positions_among(played: NDArray[Any], actions: _core.Actions) -> NDArray[Any]:
    """Where each id stands among the actions."""
    if played.dtype.kind in "iu" and isinstance(actions.ids, range):
        if played.size and not 0 <= played.min() <= played.max() < len(actions):
            _reject(played, int(((played < 0) | (played >= len(actions))).argmax()))
        return played
    position_of = {action: position for position, action in enumerate(actions.ids)}
    distinct, inverse = played, np.arange(len(played))
    if played.dtype.kind in "iuf":
        distinct, inverse = np.unique(played, return_inverse=True)
    found = np.array([position_of.get(each, -1) for each in distinct.tolist()], np.int64)[inverse]
    if found.size and found.min() < 0:
        _reject(played, int(found.argmin()))
    return found


def positions_in_sets(played: NDArray[Any], sets: _core.ActionSets) -> NDArray[Any]:
    """Where each id stands among its own event's actions."""
    if len(sets.which) != len(played):
        raise ValueError(f"offered has {len(sets.which)} entries, but action {len(played)}")
    if played.dtype.kind in "iu" and all(type(each.ids) is range for each in sets.sets):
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
    raise ValueError(f"action (row {row}) holds {value!r}, which is not one of the actions")


def for_learner(
    learner: Learner, batch: _core.Batch, index: NDArray[Any], given: bool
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
