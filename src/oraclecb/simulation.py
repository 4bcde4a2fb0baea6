"""Playing a learner against outcomes that are all known in advance, or come from a function."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._progress import progress_bar
from oraclecb.data.action_ids import id_array, positions_among
from oraclecb.data.actions import ActionsLike
from oraclecb.data.bounds import mirrored
from oraclecb.learners.base import Learner
from oraclecb.policies import ErmOracle, PolicyClass, agreed_actions, least_cost

# From a context and the action that was played to the outcome.
OutcomeFunction: TypeAlias = Callable[[Any, Any], Any]


class Run:
    """What happened in each round of `simulate`. Losses are in the units of the bounds.

    A reward r counts as the loss low + high - r or, without bounds, as -r.
    For rankings, the arrays are (n, k), and a round's loss is the sum over its slots.

    Attributes:
        bounds: The learner's bounds.
        index: (n,) the position of the action played.
        probability: (n,) the probability with which it was drawn, or its density.
        loss: (n,) its loss.
        expected_loss: (n,) the loss averaged over the learner's distribution in that round. If a
            function gave the outcomes, it is `loss`.
    """

    _values: NDArray[np.float64] | None = None  # the numbers that were drawn from an interval
    _rewards: Any = None  # those of every action, if `simulate` was given rewards

    def __init__(
        self,
        batch: _core.Batch,
        bounds: tuple[float, float] | None,
        all_losses: Callable[[], NDArray[Any]] | None,
        index: NDArray[np.int64],
        probability: NDArray[np.float64],
        loss: NDArray[np.float64],
        expected_loss: NDArray[np.float64],
        least_total_loss: float | None,
    ) -> None:
        self._batch, self.bounds = batch, bounds
        self._all_losses = all_losses
        self.index = index
        self.probability = probability
        self.loss = loss
        self.expected_loss = expected_loss
        self._least_total_loss = least_total_loss

    @property
    def action(self) -> NDArray[Any]:
        """(n,) the id of the action played, or the number drawn from an `Interval`."""
        actions: _core.Actions = self._batch.actions
        return actions.ids_at(self.index) if self._values is None else self._values

    @cached_property
    def reward(self) -> NDArray[np.float64] | None:
        """(n,) the reward of the action played, if `simulate` was given rewards, or else None."""
        if self._rewards is None:
            return None
        # Turning a loss back rounds it, so the caller's own figure serves unless it has changed.
        given = np.asarray(self._rewards)[np.arange(len(self)), self.index.T].T.astype(np.float64)
        is_unchanged = mirrored(given, self.bounds) == self.loss
        return np.where(is_unchanged, given, mirrored(self.loss, self.bounds))

    @property
    def mean_loss(self) -> float:
        """The mean loss of a round; NaN if there were none."""
        return self._per_round(np.nansum(self.loss))

    def regret(self, policies: ErmOracle | None = None) -> float:
        """The mean expected loss, minus the least mean loss that was possible.

        By default the run is compared with the best available action of each round. Pass a policy
        class or an ERM oracle to compare it with the best policy instead. That reads the arrays
        that were given to `simulate` again, so they must not have changed.
        """
        least = self._least_total_loss
        if least is None:
            raise ValueError("regret needs every action's outcome, which a function does not give")
        if policies is not None and len(self):
            if self._all_losses is None:
                raise ValueError("regret against policies is not defined for rankings")
            if self._batch.mask is not None:
                raise ValueError("regret against policies is not defined for a run with a mask")
            if isinstance(policies, PolicyClass):
                agreed_actions(self._batch.actions.given(), policies)
                least = policies._least_cost(self._batch.contexts, self._all_losses())
            else:
                least = least_cost(policies, self._batch.contexts, self._all_losses())
        return self._per_round(self.expected_loss.sum() - least)

    def _per_round(self, total: float) -> float:
        return float(total) / len(self) if len(self) else math.nan

    def __len__(self) -> int:
        return len(self.loss)

    def __repr__(self) -> str:
        if self.reward is not None:
            mean = self._per_round(np.nansum(self.reward))
            return f"<Run of {len(self)} rounds, mean reward {mean:.4g}>"
        return f"<Run of {len(self)} rounds, mean loss {self.mean_loss:.4g}>"


def simulate(
    learner: Learner,
    contexts: Any = None,
    *,
    labels: ArrayLike | None = None,
    losses: ArrayLike | OutcomeFunction | None = None,
    rewards: ArrayLike | OutcomeFunction | None = None,
    means: ArrayLike | None = None,
    actions: ActionsLike | None = None,
    mask: ArrayLike | None = None,
    k: int | None = None,
    examination: ArrayLike | None = None,
    progress: bool = False,
) -> Run:
    """Let `learner` choose and learn for n rounds, seeing only the outcome of its own action.

    The loop runs in C++ without the GIL, unless the learner holds Python code. Arrays are read in
    place, and all are checked before the first round. After Ctrl-C or an oracle's exception the
    completed rounds stay learned.

    Args:
        learner: It is trained in place.
        contexts: (n, features), a list of n contexts, a data frame, a sparse matrix, or None.
        labels: (n,) the id of the right action in each round. It gets the lowest loss within the
            bounds, and the others get the highest. Without bounds, those losses are 0 and 1.
        losses: (n, N) every action's loss in every round. Or a function, which is called once a
            round with the context and the action played, or a ranking's list of them.
        rewards: Rewards in the same forms. Give exactly one of `labels`, `losses` and `rewards`.
        means: (n, N) the expectations of noisy `losses` or `rewards`. The learner never sees
            them, but the run's expected loss and regret are then measured on them.
        actions: The actions on offer, if they are not the learner's own.
        mask: (N,) or (n, N) boolean; True means available.
        k: Play rankings of this many slots. By default the length of `examination`, if given.
        examination: (k,) the chance that each slot is seen. An unseen one has the worst outcome
            within the bounds or, without bounds, 0.
        progress: Show a progress bar.
    """
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one of oraclecb's learners, not {learner!r}")
    given: dict[str, Any] = {"labels": labels, "losses": losses, "rewards": rewards}
    kinds = [kind for kind, outcomes in given.items() if outcomes is not None]
    if len(kinds) != 1:
        raise TypeError("give exactly one of labels, losses and rewards")
    if labels is not None and means is not None:
        raise TypeError("means goes with losses or rewards, not with labels")
    kind, outcomes = kinds[0], given[kinds[0]]
    if k is None and examination is not None:
        k = np.size(examination)
    if callable(outcomes) and labels is None:
        if means is not None or examination is not None:
            raise TypeError("means and examination go with arrays of outcomes, not with a function")
        if contexts is None:
            raise TypeError("a function needs contexts to count the rounds by; [None] * n will do")
        batch = _core.Batch(contexts, learner._offer(actions), mask)
        with progress_bar("rounds", len(batch), progress, learner):
            return _play_function(learner, batch, kind, outcomes, actions, k)
    if not hasattr(outcomes, "__len__"):
        raise TypeError(f"{kind} must be an array with one row a round, not {outcomes!r}")
    batch = _core.Batch(contexts, learner._offer(actions), mask, len(outcomes))
    if batch.actions.interval is not None:
        raise TypeError("an Interval needs losses or rewards as a function of context and action")
    if labels is not None:
        outcomes = _positions(outcomes, batch.actions)
    if k is not None:
        with progress_bar("rounds", len(batch), progress, learner):
            run = _play_rankings(learner, batch, kind, outcomes, means, k, examination)
        run._rewards = rewards
        return run
    scored = outcomes if means is None else means
    all_losses = partial(_all_losses, kind, scored, len(batch.actions), learner.bounds)
    with progress_bar("rounds", len(batch), progress, learner):
        record = _core.play(learner, batch, kind, outcomes, means)
    run = Run(batch, learner.bounds, all_losses, *record)
    run._rewards = rewards
    return run


def _play_rankings(
    learner: Learner,
    batch: _core.Batch,
    kind: str,
    outcomes: Any,
    means: Any,
    k: int,
    examination: Any,
) -> Run:
    bounds, is_reward = learner.bounds, kind == "rewards"
    unexamined = 0 if bounds is None else bounds[0 if is_reward else 1]
    if kind == "labels":
        unexamined = 1 if bounds is None else bounds[1]
        right = positions_among(id_array(outcomes), _core.Actions(batch.width))
        outcomes = _all_losses(kind, right, batch.width, bounds)
    played = _core.play_rankings(
        learner, batch, k, outcomes, means, is_reward, examination, unexamined
    )
    return Run(batch, bounds, None, *played)


def _play_function(
    learner: Any, batch: _core.Batch, kind: str, function: Any, actions: Any, k: int | None
) -> Run:
    learner._check_rounds(batch, k)
    name, rows = "reward" if kind == "rewards" else "loss", []
    for row, context in enumerate(batch.one_by_one()):
        if k is None:
            choice = learner.choose(context, actions, mask=batch.mask_of(row))
        else:
            choice = learner.rank(context, actions, k, batch.mask_of(row))
        played, probability = choice._played()
        outcome = function(context, played)
        learner.learn(choice, **{name: outcome})
        index = choice.index if k is None else choice.indices
        rows.append((index, probability, np.array(outcome, np.float64), played))
    index, probability, outcomes, played = zip(*rows, strict=True) if rows else [()] * 4
    given = np.array(outcomes, np.float64)
    loss = given if name == "loss" else mirrored(given, learner.bounds)
    columns = np.array(index, np.int64), np.array(probability, np.float64), loss, loss
    run = Run(batch, learner.bounds, None, *columns, None)
    run._values = None if batch.actions.interval is None else np.array(played, np.float64)
    run.reward = None if name == "loss" else given
    return run


def _all_losses(kind: str, outcomes: Any, actions: int, bounds: tuple[float, float] | None) -> Any:
    if kind == "labels":
        return np.where(np.arange(actions) == np.asarray(outcomes)[:, None], *bounds or (0, 1))
    values = np.asarray(outcomes, np.float64)
    return mirrored(values, bounds) if kind == "rewards" else values


def _positions(labels: Any, actions: _core.Actions) -> Any:
    if isinstance(actions.ids, range):
        return labels
    if np.ndim(labels) != 1:
        raise ValueError(f"labels must be 1-D, not of shape {np.shape(labels)}")
    position_of = {action: position for position, action in enumerate(actions.ids)}
    positions = np.fromiter((position_of.get(label, -1) for label in labels), np.int32, len(labels))
    if positions.size and positions.min() < 0:
        row = int(positions.argmin())
        label = np.asarray(labels, dtype=object)[row]
        raise ValueError(f"labels (row {row}) holds {label!r}, which is not an action")
    return positions
