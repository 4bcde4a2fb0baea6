"""Each action's value after an adaptive run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb.data.actions import Interval
from oraclecb.data.columns import factorise
from oraclecb.data.log import Log
from oraclecb.evaluation._counts import is_table_of_counts
from oraclecb.evaluation._estimate import Estimate, Question, check_ratios, estimate
from oraclecb.evaluation._evaluate import check_log
from oraclecb.evaluation._groups import Membership
from oraclecb.evaluation._moments import Moments, moments_of_terms

# Weights are renewed each time that the log grows by this share, but only after this many events
# for each action. Shorter blocks follow the logger more closely, and with more noise.
_BLOCK_GROWTH, _SHORTEST_BLOCK = 0.1, 20
# From one event to the next, a logger without contexts seldom changes a probability by more than
# this factor. If more than that share of an action's plays do, it saw something that the log lacks.
_JUMP, _MOST_JUMPS = 1.3, 0.3
# The cap on a ratio grows as the root of the events over this. A lower cap leaves more unsupported.
_TRUNCATION = 400
_MOST_SHOWN = 20


@dataclass(frozen=True)
class ActionComparison:
    """Each action's mean outcome if it were always played. The intervals hold together.

    Attributes:
        estimates: By action id, the best first.
        best: The id whose interval lies wholly on the good side of all others; None so far.
    """

    estimates: dict[Any, Estimate]
    best: Any

    def __str__(self) -> str:
        shown = list(self.estimates.items())[:_MOST_SHOWN]
        lines = [f"{action!r}: {found}" for action, found in shown]
        if more := len(self.estimates) - len(shown):
            lines.append(f"... and {more:,} more")
        known = "The best is not known yet." if self.best is None else f"{self.best!r} is the best."
        return "\n".join([*lines, known])

    __repr__ = __str__


class _Offered(NamedTuple):
    """The events in which an action was on offer: their weights, and some sums for each block."""

    weight: NDArray[Any]
    counts: NDArray[np.float64]
    sums: NDArray[np.float64]
    squares: NDArray[np.float64]

    @classmethod
    def of(cls, weight: NDArray[Any], is_offered: NDArray[np.bool_], ends: Any) -> "_Offered":
        weight = np.multiply(weight, is_offered, dtype=float)
        columns = is_offered, weight, weight**2
        return cls(weight, *(np.add.reduceat(each, ends[:-1], dtype=float) for each in columns))


def compare_actions(log: Log, *, level: float = 0.95) -> ActionComparison:
    """Each action's value, with intervals that hold together however often you look.

    The logging policy may have kept learning. A part of the log counts for less if the action's
    importance weights varied a lot just before it, so that tiny probabilities do not swamp the rest
    (after Hadad et al., 2021). A sorted log is shuffled first. An action that was not always on
    offer is judged on the events in which it was.

    Example:
        >>> log = ocb.Log(None, ["a", "b"] * 100, probability=0.5, reward=[0, 1] * 100)
        >>> ocb.compare_actions(log).best
        'b'
    """
    check_log(log, "dm")
    if log.probability is None:
        raise ValueError("the log has no probabilities; if its actions were uniform, give 1/N")
    if isinstance(log.actions, Interval):
        raise ValueError("an Interval has no list of actions to compare; use evaluate")
    jumps = None if log._has_features() else _jumps(log)
    if _is_sorted(log):
        order = np.random.default_rng(0).permutation(len(log))
        log, jumps = log._with_groups_found()[order], None if jumps is None else jumps[order]
    actions, groups = list(_offers(log)), Membership.of(log)
    if not log.weight.any():
        raise ValueError("the log's weights are all 0")
    question = Question.of(log, level, True)
    alone = question.shared_by(len(actions))
    played, codes = factorise(log.action)
    # Narrow integers are sorted by counting.
    order = codes.astype(np.min_scalar_type(len(played))).argsort(kind="stable")
    by_action = np.split(order, np.bincount(codes).cumsum()[:-1])
    plays = dict(zip(played, by_action, strict=True))
    ends, estimates = _block_ends(len(log), log._batch.width), {}
    everywhere = _Offered.of(log.weight, np.ones(len(log), bool), ends)
    is_constant = isinstance(log._batch.actions, _core.Actions) and log.mask is None
    counts = is_table_of_counts(log)
    for action in actions:
        rows = plays.get(action, np.arange(0))
        rows = rows[log.weight[rows] > 0]
        if len(rows):
            check_ratios(_ratios_alone(log, rows, groups, everywhere))
        if jumps is not None and len(rows) and jumps[rows].mean() <= _MOST_JUMPS:
            moments = _own_plays(log, rows, groups, counts)
        else:
            offered = everywhere
            if not is_constant:
                own = _Offered.of(log.weight, _availability(log, action), ends)
                offered = own if own.sums.any() else everywhere  # the interval is then the bounds
            if counts and len(rows):
                moments = _counted(log, rows, offered)
            else:
                moments = _weighted(log, rows, offered, ends, groups)
        found = estimate({"snips": moments}, alone)
        estimates[action] = replace(found, level=question.level, events=len(log))
    return _ranked(estimates, 1 if question.outcome == "reward" else -1)


def _offers(log: Log) -> Iterator[Any]:
    """The ids of all actions that were ever on offer."""
    choices = log._batch.actions
    sets = [choices] if isinstance(choices, _core.Actions) else choices.sets
    if not isinstance(choices, _core.Actions) and not all(each.has_ids() for each in sets):
        raise ValueError("the log's actions have no ids, and change from event to event")
    yield from dict.fromkeys(action for each in sets for action in each.ids)


def _availability(log: Log, action: Any) -> NDArray[np.bool_]:
    choices, rows = log._batch.actions, np.arange(len(log))
    if isinstance(choices, _core.Actions):
        places = np.full(len(log), choices.ids.index(action))
    else:
        own = [each.ids.index(action) if action in each.ids else -1 for each in choices.sets]
        places = np.array(own)[choices.which]
    offered: NDArray[np.bool_] = places >= 0
    if log.mask is not None:
        offered &= np.broadcast_to(log.mask, (len(log), log._batch.width))[rows, places]
    return offered


def _is_sorted(log: Log) -> bool:
    """An event's weight comes from those before it, which must then say nothing of its outcome."""
    probability = log._answers.probability
    if probability[0] != probability[-1]:
        steps = np.diff(probability)
        if steps.min() >= 0 or steps.max() <= 0:
            return True
    return log._mended_order() is not None


def _jumps(log: Log) -> NDArray[np.bool_]:
    """Whether each event's probability contradicts the distribution of the event before it."""
    codes, probability = factorise(log.action)[1], log._answers.probability
    now, before = probability[1:], probability[:-1]
    moved = np.maximum(now, before) > _JUMP * np.minimum(now, before)
    return np.append(False, np.where(codes[1:] == codes[:-1], moved, now > _JUMP * (1 - before)))


def _ratios_alone(
    log: Log, rows: NDArray[np.intp], groups: Membership | None, everywhere: _Offered
) -> Moments:
    """Enough of the moments of always playing the action to check its probabilities."""
    weight, probability = log.weight[rows], log._answers.probability[rows]
    moments = moments_of_terms(1, probability, 0, 0, weight, groups and groups.take(rows))
    return replace(moments, weight=float(everywhere.sums.sum()))


def _own_plays(
    log: Log, rows: NDArray[np.intp], groups: Membership | None, counts: bool
) -> Moments:
    """Without contexts the best weight is the probability itself, which cancels the ratio."""
    outcome, weight = log._answers.outcome[rows], log.weight[rows]
    return moments_of_terms(1, 1, outcome, 0, weight, groups and groups.take(rows), counts)


def _counted(log: Log, rows: NDArray[np.intp], offered: _Offered) -> Moments:
    """A table of counts has no order of events for the weights to follow."""
    answers, total = log._answers, float(offered.sums.sum())
    columns = answers.probability[rows], answers.outcome[rows], 0, log.weight[rows]
    return replace(moments_of_terms(1, *columns, None, True), weight=total, weight_squared=total)


def _block_ends(rows: int, actions: int) -> NDArray[np.intp]:
    """They do not depend on the log's length, so a longer log weighs its start the same."""
    ends = [0]
    while ends[-1] < rows:
        ends.append(ends[-1] + max(int(_BLOCK_GROWTH * ends[-1]), _SHORTEST_BLOCK * actions))
    return np.minimum(ends, rows)


def _weighted(
    log: Log,
    rows: NDArray[np.intp],
    offered: _Offered,
    ends: NDArray[np.intp],
    groups: Membership | None,
) -> Moments:
    """An event's weight depends on earlier events alone, so it favours no kind of context."""
    ratios, block = 1 / log._answers.probability[rows], np.searchsorted(ends, rows, "right") - 1
    counts = offered.counts
    sums, squares = (np.bincount(block, column, len(counts)) for column in (ratios, ratios**2))
    # Ratios that fall short of their mean, 1, show contexts where the action is too rare to appear.
    lacking = np.maximum(counts - sums - 2 * np.sqrt(squares), 0)
    variance = np.maximum((squares + lacking * counts) / np.maximum(counts, 1), 1)
    variance[counts == 0] = log._batch.width
    expected = np.append(log._batch.width, variance[:-1])
    # A ratio far above those of the stretch before is cut down, and what is cut is unsupported.
    ratios = np.minimum(ratios, expected[block] * np.sqrt(rows / _TRUNCATION + 4))
    weight, outcome = offered.weight[rows] / expected[block], log._answers.outcome
    if len(rows):
        moments = moments_of_terms(ratios, 1, outcome[rows], 0, weight, None)
    else:
        moments = moments_of_terms(0, 1, outcome[:1], 0, np.zeros(1), None)
    by_group = None
    if groups is not None:
        each = np.zeros(len(log))
        each[rows] = ratios
        weight = offered.weight / np.repeat(expected, np.diff(ends))
        by_group = groups.sums(weight, each, each * outcome)
    # The events of other actions add nothing but their weights.
    return replace(
        moments,
        weight=float((offered.sums / expected).sum()),
        weight_squared=float((offered.squares / expected**2).sum()),
        events=len(log),
        groups=by_group,
        largest_inverse=moments.largest_ratio,
        largest_share=1,
        largest_unplayed=0,
    )


def _ranked(estimates: dict[Any, Estimate], direction: int) -> ActionComparison:
    order = sorted(estimates, key=lambda a: (not estimates[a].ess, -direction * estimates[a].value))
    first, *others = (estimates[action] for action in order)
    is_known = all(first.low > o.high if direction > 0 else first.high < o.low for o in others)
    return ActionComparison({a: estimates[a] for a in order}, order[0] if is_known else None)
