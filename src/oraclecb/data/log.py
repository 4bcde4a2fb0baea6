"""A log of decisions and their outcomes."""

import copy
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclecb import _core
from oraclecb._errors import row_error
from oraclecb.data.action_ids import (
    action_sets,
    actions_seen,
    concat_actions,
    for_learner,
    holds_pages,
    id_array,
    positions_among,
    positions_in_sets,
)
from oraclecb.data.actions import ActionsLike, Interval
from oraclecb.data.bounds import checked_bounds, usual_bounds
from oraclecb.data.contexts import (
    FeatureTable,
    SparseRows,
    concat_contexts,
    omits_zeros,
    stack_contexts,
)
from oraclecb.data.groups import Groups, concat_groups, given_groups, key_groups, usual_groups
from oraclecb.data.stored import Header

if TYPE_CHECKING:
    from oraclecb.simulation import Run


class Log:
    """A log of n events. Each has a context, the action that was played, and its outcome.

    Numeric arrays are read in place, so do not change them afterwards. A slice, a boolean array or
    an array of positions as a subscript gives a smaller log.

    For rankings, `action` and `probability` are (n, k) or lists of lists, the outcomes are those
    too or (n,) for whole pages, and a mask may be (n, k, N). None marks what was not logged.

    Args:
        contexts: As for `choose_batch`, or None.
        action: (n,) the id of the action played; its position if actions have no ids.
        probability: (n,) or one number, in (0, 1]: the probability with which the action was drawn.
            Evaluation and the learners over policies need it.
        density: The same as `probability`, for numbers that were drawn from an `Interval`.
        loss: (n,) the outcomes. Give exactly one of `loss` and `reward`.
        reward: (n,) the outcomes.
        actions: The actions on offer in every event. By default, those that were played.
        offered: A list with each event's own actions, in place of `actions`.
        mask: (N,) or (n, N) boolean; True means available.
        weight: (n,) or one number: how many events each stands for.
        bounds: The lowest and highest outcome that can occur. By default (0, 1) or (-1, 0) if the
            outcomes fit, and otherwise their range.
        group: (n,) ids, or the name of the feature that holds them. Events of one group, such as
            a user's, are not taken to be independent. By default a feature that is named like a
            user's id or else, for decisions, their `key`; False for none.
    """

    # The groups that were given, or else whether to look for a usual name.
    _group: Groups | bool = True

    # The subclasses that the constructor chooses among. They enter themselves.
    _kinds: ClassVar[dict[str, Any]] = {}

    def __new__(cls, contexts: Any = None, action: Any = None, **options: Any) -> Self:
        """Pages and intervals have subclasses of their own."""
        if cls is not Log:
            return super().__new__(cls)

        actions, kind = options.get("actions"), cast(type[Log], cls)
        if isinstance(getattr(actions, "interval", actions), Interval):
            kind = cls._kinds["interval"]
        elif holds_pages(action):
            kind = cls._kinds["ranking"]
        return cast(Self, object.__new__(kind))

    def __init__(
        self,
        contexts: Any,
        action: ArrayLike,
        *,
        probability: ArrayLike | None = None,
        density: ArrayLike | None = None,
        loss: ArrayLike | None = None,
        reward: ArrayLike | None = None,
        actions: ActionsLike | None = None,
        offered: Sequence[ActionsLike] | None = None,
        mask: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        bounds: tuple[float, float] | None = None,
        group: ArrayLike | None = None,
    ) -> None:
        if (loss is None) == (reward is None):
            raise TypeError("give exactly one of loss and reward")
        if actions is not None and offered is not None:
            raise TypeError("give at most one of actions and offered")
        if density is not None:
            raise TypeError("density goes with actions=Interval(low, high)")
        played = id_array(action)
        self._actions_given = actions is not None or offered is not None or mask is not None
        choices: _core.Actions | _core.ActionSets
        if offered is not None:
            choices = offered if isinstance(offered, _core.ActionSets) else action_sets(offered)
            index = positions_in_sets(played, choices)
        else:
            if actions is None:
                actions = actions_seen(played) if mask is None else np.shape(mask)[-1]
            choices = actions if isinstance(actions, _core.Actions) else _core.Actions(actions)
            index = positions_among(played, choices)
        self._batch = _core.Batch(contexts, choices, mask, len(played))
        if len(self._batch) != len(played):
            raise ValueError(f"contexts has {len(self._batch)} rows, but action {len(played)}")
        self._group = given_groups(group, self.contexts)
        self._has_probability, self._is_reward = probability is not None, reward is not None
        self._answers = _core.LoggedFeedback(
            index,
            1.0 if probability is None else probability,
            reward if loss is None else loss,
            1.0 if weight is None else weight,
            self._is_reward,
        )
        limits = (-1e100, 1e100) if bounds is None else checked_bounds(bounds)
        self._answers.check(*limits)
        self._bounds = usual_bounds(self._answers.outcome) if bounds is None else limits
        if self._batch.mask is not None:
            available = np.broadcast_to(self._batch.mask, (len(self), self._batch.width))
            played_available = available[np.arange(len(self)), index]
            if not played_available.all():
                raise row_error(ValueError, "action", int(played_available.argmin()), " is masked")

    @classmethod
    def from_run(cls, run: "Run") -> Self:
        """A log of the rounds of a `simulate` run. It has rewards if the run was given them."""
        batch = run._batch
        return cls(
            batch.contexts,
            run.action,
            probability=run.probability,
            loss=run.loss if run.reward is None else None,
            reward=run.reward,
            actions=batch.actions,
            mask=batch.mask,
            bounds=run.bounds,
        )

    @classmethod
    def from_decisions(
        cls,
        decisions: _core.Decisions | _core.Rankings | Iterable[_core.Decision],
        *,
        loss: ArrayLike | None = None,
        reward: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        bounds: tuple[float, float] | None = None,
        group: ArrayLike | None = None,
    ) -> Self:
        """A log of a batch or a list of decisions or rankings, with outcomes as for `learn`."""
        rest: dict[str, Any] = {"loss": loss, "reward": reward, "weight": weight, "bounds": bounds}
        rest["group"] = group
        if isinstance(decisions, _core.Decisions):
            batch = decisions._batch
            rest |= {"probability": decisions.probability, "actions": batch.actions}
            log = cls(batch.contexts, decisions.action, mask=batch.mask, **rest)
            return log._drawn_with(decisions._keys)
        if isinstance(decisions, _core.Rankings):
            batch = decisions._batch
            rest |= {"probability": decisions.probabilities, "actions": batch.actions}
            log = cls(batch.contexts, decisions.actions, mask=batch.mask, **rest)
            return log._drawn_with(decisions._keys)
        listed = list(decisions)
        if not listed or not all(isinstance(each, _core.Decision) for each in listed):
            raise TypeError("decisions must be Decisions or a list of at least one Decision")
        return cls._from_choices(*zip(*(each._choice() for each in listed), strict=True), **rest)

    @classmethod
    def _from_choices(cls, *columns: Sequence[Any], **rest: Any) -> Self:
        """From the columns of `Decision._choice`."""
        contexts, actions, masks, played, probabilities, keys = columns
        sets = action_sets(actions)
        rest |= {"actions": sets.sets[0]} if len(sets.sets) == 1 else {"offered": sets}
        if any(mask is not None for mask in masks):
            rest["mask"] = np.zeros((len(masks), sets.width), bool)
            for row, (own, mask) in enumerate(zip(actions, masks, strict=True)):
                rest["mask"][row, : len(own)] = True if mask is None else mask
        log = cls(stack_contexts(contexts), list(played), probability=probabilities, **rest)
        return log._drawn_with(keys)

    def _drawn_with(self, keys: Any) -> Self:
        """Draws with one key are not independent, so unless it has groups, they become those."""
        if self._group is True and keys is not None and any(keys) and not self._groups():
            self._group = key_groups(keys)
        return self

    @classmethod
    def concat(cls, logs: Iterable["Log"]) -> Self:
        """The events of several logs, in order, within the widest of their bounds.

        All must hold losses or all rewards, and all or none must have probabilities. Where the
        logs were given different actions, each event keeps its own.
        """
        given = list(logs)
        if not given or not all(isinstance(log, Log) for log in given):
            raise TypeError("logs must be a list of at least one Log")
        parts = [log for log in given if len(log)] or given[:1]
        if len({log._is_reward for log in parts}) > 1:
            raise ValueError("some of the logs hold losses, and others rewards")
        if len({log._has_probability for log in parts}) > 1:
            raise ValueError("some of the logs have probabilities, and others have none")
        if len({type(log) for log in parts}) > 1:
            raise ValueError("the logs mix single actions, rankings and numbers from an interval")
        return cast(Self, type(parts[0])._joined(parts))

    @classmethod
    def _joined(cls, parts: Sequence[Self]) -> Self:
        joined, first = cls.__new__(cls), parts[0]
        joined._is_reward, joined._has_probability = first._is_reward, first._has_probability
        joined._bounds = min(log.bounds[0] for log in parts), max(log.bounds[1] for log in parts)
        joined._actions_given = any(log._actions_given for log in parts)
        joined._group = concat_groups([(log._group, len(log)) for log in parts])
        choices, index, mask = concat_actions(
            [(log._batch, log._answers.index, log._actions_given) for log in parts]
        )
        joined._batch = _core.Batch(concat_contexts([log.contexts for log in parts]), choices, mask)
        columns = (
            np.concatenate([getattr(log._answers, name) for log in parts])
            for name in ("probability", "outcome", "weight")
        )
        probability, outcome, weight = columns
        joined._answers = _core.LoggedFeedback(
            index, probability, outcome, weight, first._is_reward
        )
        return joined

    @property
    def contexts(self) -> Any:
        """The contexts, in a form that learners take; `contexts[i]` is one of them."""
        return self._batch.contexts

    @property
    def index(self) -> NDArray[Any]:
        """(n,) the position of the action played among those on offer."""
        return self._answers.index

    @property
    def action(self) -> NDArray[Any]:
        """(n,) the id of the action played; its position if actions have no ids."""
        choices = self._batch.actions
        if isinstance(choices, _core.Actions):
            return choices.ids_at(self.index)
        if choices.numbered:
            return self.index.astype(np.int64)
        pairs = zip(choices.which.tolist(), self.index.tolist(), strict=True)
        return id_array([choices.sets[which].ids[index] for which, index in pairs])

    @property
    def actions(self) -> ActionsLike | None:
        """The actions, as a learner's constructor takes them. None if each event has its own."""
        choices = self._batch.actions
        return choices.given() if isinstance(choices, _core.Actions) else None

    def actions_at(self, row: int) -> ActionsLike:
        """The actions on offer in one event."""
        choices = self._batch.actions
        own = choices if isinstance(choices, _core.Actions) else choices.sets[choices.which[row]]
        return own.given()

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        """(N,) or (n, N), or None if every action was available."""
        return self._batch.mask

    @property
    def probability(self) -> NDArray[Any] | None:
        """(n,) the probability with which each action was drawn, if it was logged."""
        return self._answers.probability if self._has_probability else None

    @property
    def loss(self) -> NDArray[Any] | None:
        """(n,) the outcomes if they are losses, or else None."""
        return None if self._is_reward else self._answers.outcome

    @property
    def reward(self) -> NDArray[Any] | None:
        """(n,) the outcomes if they are rewards, or else None."""
        return self._answers.outcome if self._is_reward else None

    @property
    def weight(self) -> NDArray[Any]:
        """(n,) how many events each stands for."""
        return self._answers.weight

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest outcome, as a learner's constructor takes them."""
        return self._bounds

    @property
    def group(self) -> NDArray[Any] | None:
        """(n,) the id of each event's group, or None if the events are taken to be independent."""
        groups = self._groups()
        return None if groups is None else groups.ids

    def _groups(self) -> Groups | None:
        if isinstance(self._group, Groups):
            return self._group
        return usual_groups(self.contexts) if self._group else None

    def _with_groups_found(self) -> Self:
        """A log that keeps its groups, whatever becomes of its contexts."""
        log = copy.copy(self)
        log._group = self._groups() or False
        return log

    def _has_features(self) -> bool:
        """False if the contexts are empty, or rows of an array that are all the same."""
        contexts = self.contexts
        if isinstance(contexts, np.ndarray):
            return any((rows != contexts[:1]).any() for rows in (contexts[-1:], contexts))
        if isinstance(contexts, FeatureTable):
            return bool(contexts.columns)
        return isinstance(contexts, SparseRows) or any(map(contexts.__getitem__, range(len(self))))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a .parquet or .jsonl file, or either with .gz, that `read_log` reads back.

        The file is replaced whole or not at all.
        """
        from oraclecb.data._write import write_log

        write_log(self, path)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each event, which `read_log` reads.

        Named features are its columns, and other contexts make up the column `context`.
        """
        from oraclecb.data._write import to_frame

        return to_frame(self)

    def _header(self) -> Header:
        width = self.contexts.width if isinstance(self.contexts, SparseRows) else None
        outcome = "reward" if self._is_reward else "loss"
        given, omits = self._actions_given, omits_zeros(self.contexts)
        return Header(outcome, self.bounds, self.actions, given, width, omits)

    def __len__(self) -> int:
        return len(self._batch)

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        picks: Any = rows
        if not isinstance(rows, slice):
            picks = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.arange(0)
            if picks.ndim != 1:
                raise TypeError("a log's subscript is a slice or a 1-D array; for one event, i:i+1")
        return self._with(self._batch.take(picks), self.index[picks], picks)

    def _with(self, batch: _core.Batch, index: NDArray[Any], rows: Any = slice(None)) -> Self:
        log, answers = copy.copy(self), self._answers
        columns = answers.probability[rows], answers.outcome[rows], answers.weight[rows]
        log._batch, log._answers = batch, _core.LoggedFeedback(index, *columns, self._is_reward)
        if isinstance(self._group, Groups):
            log._group = self._group._replace(ids=self._group.ids[rows])
        return log

    def _for_learner(self, learner: _core.Learner) -> "Log":
        """The same events, with the actions as this learner knows them."""
        if (own := learner._usual_actions()) is not None and own.interval is not None:
            return cast(Log, self._kinds["interval"]._of_numbers(self, own))
        found = for_learner(learner, self._batch, self.index, self._actions_given)
        return self if found is None else self._with(*found)

    def _simplified(self) -> "Log":
        """For a summary: with one action an event, and few distinct ones."""
        return self

    def _mended_order(self) -> NDArray[np.intp] | None:
        """For a log that is sorted, rows in an order that could have been that of its decisions."""
        return _core.mended_order(self._batch, self._totals(), self._is_reward, self._answers.index)

    def _totals(self) -> NDArray[Any]:
        """One outcome for each event."""
        return self._answers.outcome

    def _teach(self, learner: _core.Learner) -> None:
        self._player(learner).learn()

    def _player(self, learner: _core.Learner) -> _core.Replayer:
        return _core.Replayer(learner, self._batch, self._answers)

    def __repr__(self) -> str:
        outcomes = "rewards" if self._is_reward else "losses"
        return f"<Log of {len(self):,} events, with {outcomes} in {self.bounds}>"
