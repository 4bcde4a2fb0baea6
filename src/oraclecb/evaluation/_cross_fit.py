"""A log in pieces, with outcomes predicted by a model that was fitted on other events."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb._progress import progress_bar
from oraclecb.data.bounds import mirrored
from oraclecb.data.log import Log
from oraclecb.data.ranking_log import RankingLog
from oraclecb.evaluation._counts import is_table_of_counts
from oraclecb.evaluation._groups import Membership
from oraclecb.learners.squarecb import SquareCB
from oraclecb.oracles import SGD, BoostedTrees, Ridge

_CELLS_AT_ONCE = 1 << 21
# Past this many events, two folds fit about as well as five.
_MANY_EVENTS = 25_000
# Past that many, the default model learns a sample, with at least so many events for each action.
# More would cost time, and take a per cent or two off the interval.
_LARGE_LOG, _SAMPLE, _SAMPLE_BY_ACTION = 100_000, 35_000, 1000
# There Auto's predictions would take too long. Trees take the place of a linear model if they have
# less than this share of its squared error on so many other events, which is worth 3% of the width.
_WORTH_TREES, _TRIAL = 0.94, 5000


class Piece(NamedTuple):
    """The events `at` some rows of the whole log, their groups, and any predicted outcomes."""

    at: slice
    log: Log
    groups: Membership | None
    model: NDArray[np.float64] | None = None
    models: Sequence[SquareCB] = ()  # one for each fold
    counts: bool = False  # whether the whole log is a table of counts


def pieces(
    log: Log, modelled: bool, oracle: Any = None, *, whole: bool = False, progress: bool = False
) -> Iterator[Piece]:
    """Runs of events that fit in memory, or else the `whole` log at once."""
    groups, rows, counts = Membership.of(log), len(log), is_table_of_counts(log)
    step = rows if whole else _CELLS_AT_ONCE // log._batch.width + 1
    # Without features, each action's mean is all that there is to learn.
    is_plain = modelled and oracle is None and not _has_any_features(log)
    most = 2 if is_plain or rows > _MANY_EVENTS else 5
    folds = _folds(log, most, groups, counts) if modelled else None
    count = 0 if folds is None else int(folds.max()) + 1
    with progress_bar("evaluating", rows * (1 + modelled), progress) as advance:
        models = []
        # As many at a time as there are threads for, since each needs a copy of its events.
        at_once = count if rows <= _MANY_EVENTS else _core.threads()
        for first in range(0, count, at_once or 1):
            others = [_others(folds, fold) for fold in range(first, min(first + at_once, count))]
            models += _models(log, others, oracle, is_plain)
            advance(rows * len(models) // count - rows * first // count)
        for start in range(0, rows, step):
            at = slice(start, min(start + step, rows))
            part = log if rows <= step else log[at]
            model = None if folds is None else _predicted(part, folds[at], models)
            yield Piece(at, part, groups and groups.take(at), model, models, counts)
            advance(len(part))


def _has_any_features(log: Log) -> bool:
    actions = log._batch.actions
    return not isinstance(actions, _core.Actions) or actions.has_features() or log._has_features()


def _folds(log: Log, count: int, groups: Membership | None, counts: bool) -> NDArray[Any]:
    """Each event's fold, which must say nothing of its action or outcome."""
    rows = len(log)
    if groups is not None and len(groups.keys) < rows:
        return groups.codes % count
    if counts:
        return np.unique(_core.context_digests(log._batch), return_inverse=True)[1] % count
    # Stretches let a model follow drift, and keep an event beside any copy of it.
    sizes = np.diff(rows * np.arange(count + 1) // count)
    folds = np.repeat(np.arange(count, dtype=np.int8), sizes)
    return folds if log._mended_order() is None else np.random.default_rng(0).permutation(folds)


def _others(folds: Any, fold: int) -> NDArray[np.intp]:
    """Later events come first, so that a model ends on those just before the fold."""
    rows = np.flatnonzero((folds != fold) | (not folds.any()))  # a lone fold has only itself
    return np.roll(rows, -int(np.searchsorted(rows, np.argmax(folds == fold))))


def _models(
    log: Log, others: list[NDArray[np.intp]], oracle: Any, is_plain: bool
) -> list[SquareCB]:
    """One for each array of rows."""
    # It registers hooks for forks, so a fork that loads this module must not be what imports it.
    from concurrent.futures import ThreadPoolExecutor

    plans = [_plan(log, rows, oracle, is_plain) for rows in others]
    models, rows = zip(*(fit for fits, _ in plans for fit in fits), strict=True)
    with ThreadPoolExecutor(_core.threads()) as pool:
        lessons = list(zip(models, pool.map(log.__getitem__, rows), strict=True))
    if isinstance(log, RankingLog):
        for model, part in lessons:
            part._teach(model)
    else:
        _core.learn_together([part._player(model) for model, part in lessons])
    return [_better([model for model, _ in fits], log, trial) for fits, trial in plans]


def _plan(
    log: Log, rows: NDArray[np.intp], oracle: Any, is_plain: bool
) -> tuple[list[tuple[SquareCB, NDArray[np.intp]]], NDArray[np.intp]]:
    """Untrained models with the rows for each to learn, and the rows on which to compare them."""

    def over(oracle: Any) -> SquareCB:
        return SquareCB(getattr(log._batch.actions, "interval", None), oracle, 0, bounds=log.bounds)

    count = max(_SAMPLE, _SAMPLE_BY_ACTION * log._batch.width)
    if oracle is not None or len(log) <= _LARGE_LOG or len(rows) < count + _TRIAL:
        return [(over(Ridge() if is_plain else copy.deepcopy(oracle)), rows)], rows[:0]
    picks = np.random.default_rng(0).choice(len(rows), min(3 * count, len(rows)), replace=False)
    if is_plain:
        return [(over(Ridge()), rows[np.sort(picks)])], rows[:0]
    trial, picks = rows[picks[:_TRIAL]], picks[_TRIAL:]
    linear, trees = rows[np.sort(picks)], rows[np.sort(picks[:count])]
    return [(over(SGD()), linear), (over(BoostedTrees()), trees)], trial


def _better(models: list[SquareCB], log: Log, rows: NDArray[np.intp]) -> SquareCB:
    if len(models) == 1:
        return models[0]
    (linear, trees), trial = models, log[rows]._simplified()
    return trees if _error(trees, trial) < _WORTH_TREES * _error(linear, trial) else linear


def _error(model: SquareCB, log: Log) -> float:
    predicted = _predicted(log, np.zeros(len(log)), [model])[np.arange(len(log)), log.index]
    return float(log.weight @ (predicted - log._answers.outcome) ** 2)


def _predicted(log: Log, folds: NDArray[Any], models: list[SquareCB]) -> NDArray[np.float64]:
    def outcomes(model: SquareCB, rows: Any) -> NDArray[np.float64]:
        losses = model._expected_losses(log._batch.take(rows))
        return losses if log.reward is None else mirrored(losses, log.bounds, out=losses)

    if folds.min() == folds.max():
        return outcomes(models[int(folds[0])], slice(None))
    predicted = np.empty((len(log), log._batch.width))
    for fold, model in enumerate(models):
        rows: Any = np.flatnonzero(folds == fold)
        if len(rows):
            if rows[-1] - rows[0] == len(rows) - 1:
                rows = slice(rows[0], rows[-1] + 1)  # which copies no contexts
            predicted[rows] = outcomes(model, rows)
    return predicted
