"""A learner's run over a log, by rejection sampling."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb._progress import progress_bar
from oraclecb.data.log import Log
from oraclecb.evaluation._counts import is_table_of_counts
from oraclecb.evaluation._cross_fit import pieces
from oraclecb.evaluation._estimate import Estimate, Question, check_ratios, estimate
from oraclecb.evaluation._evaluate import check_log, methods_of
from oraclecb.evaluation._moments import Tally
from oraclecb.evaluation._policies import resolve
from oraclecb.learners.base import Learner

# A run is refused if it is both shorter than this, and a smaller share of the log than that.
_FEWEST_ROUNDS, _LEAST_SHARE = 30, 0.05


class Replay(NamedTuple):
    """A learner's run over a log.

    Attributes:
        estimate: Its mean outcome over that run, exploration included.
        rounds: How many events it learned from: the length of the live run that this stands for.
        learner: The copy that learned.
        probabilities: (n, N) its distribution at each event, before it saw the outcome. The
            columns follow the learner's actions, where it has its own.
    """

    estimate: Estimate
    rounds: int
    learner: Learner
    probabilities: NDArray[np.float64]

    def __repr__(self) -> str:
        return f"<Replay of {self.rounds} rounds: {self.estimate}>"


def replay(
    learner: Learner,
    log: Log,
    *,
    method: str = "snips",
    level: float = 0.95,
    seed: int | None = 0,
    allow_seen: bool = False,
    progress: bool = False,
) -> Replay:
    """How a copy of `learner` would have done while it kept learning (Li et al., 2011).

    The copy accepts each event with a probability in proportion to its importance weight, so it
    sees the outcomes that it would have seen live. The number of accepted events is about n times
    the smallest logged probability, and a log that gives almost none is refused. `seed` makes those
    draws repeatable. The other arguments are as for `evaluate`.
    """
    check_log(log, "ips")
    check_log(log, method)
    question = Question.of(log, level, False)
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one of oraclecb's learners, not {learner!r}")
    log, learner = resolve(learner, log, False, allow_seen)[0], copy.deepcopy(learner)
    if is_table_of_counts(log):
        raise ValueError("a table of counts has no order of events to replay; use evaluate")
    if (order := log._mended_order()) is not None:
        log = log._with_groups_found()[order]
    before, logged = learner.rounds, log._answers.probability
    least = float(logged.min())
    if least < _LEAST_SHARE and least * len(log) < _FEWEST_ROUNDS:
        raise ValueError(
            f"the log's smallest probability is {least:.2g}, so its {len(log):,} events stand for "
            f"a live run of only {least * len(log):.2g} rounds. Train on its earlier events with "
            "learn_log and evaluate on the later ones, or log with a min_probability"
        )
    thresholds = np.random.default_rng(seed).random(len(log)) * logged / least
    with progress_bar("replaying", round(least * len(log)), progress, learner):
        probabilities = log._player(learner).replay(thresholds)
    tally = Tally(methods_of(method))
    for piece in pieces(log, tally.modelled):
        tally.add(piece, probabilities[piece.at])
    if not allow_seen:
        check_ratios(tally.any)
    if order is not None:
        probabilities = probabilities[order.argsort()]
    return Replay(estimate(tally, question), learner.rounds - before, learner, probabilities)
