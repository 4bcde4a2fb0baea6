"""The table of decisions that wait for their outcomes."""

import math
import os
from typing import Any, Self

import numpy as np

from oraclecb import _core
from oraclecb._settings import flag, number
from oraclecb.data.bounds import mirrored
from oraclecb.data.log import Log
from oraclecb.learners.base import Learner


class Pending(_core.PendingTable):
    """Makes a learner's decisions, and keeps each until its outcome comes or its time runs out.

    Every decision is learned exactly once. Threads may share it.

    Args:
        learner: The learner to teach. It is not copied.
        timeout: How many seconds a decision waits.
        reward: The reward that is learned for a decision that times out. By default 0.
        path: An SQLite file that keeps the decisions and outcomes across restarts. On opening it,
            the learner is taught the outcomes there that it has not learned yet.
        loss: The loss that is learned for such a decision, in place of `reward`.
        keep_log: Whether to keep what was learned, on disk, for `log`.
        fsync: Whether each call waits for the disk, so that a power cut loses nothing either.

    Example:
        >>> pending = ocb.Pending(ocb.SquareCB(["email", "push"]), timeout=600, reward=0)
        >>> decision = pending.choose({"age": 34})
        >>> pending.report(decision.id, reward=1), pending.report(decision.id, reward=1)
        (True, False)
    """

    def __init__(
        self,
        learner: Learner,
        timeout: float = 600,
        reward: float | None = None,
        path: str | os.PathLike[str] | None = None,
        *,
        loss: float | None = None,
        keep_log: bool = True,
        fsync: bool = False,
    ) -> None:
        if not isinstance(learner, Learner):
            raise TypeError(f"learner must be an oraclecb learner, not {type(learner).__name__}")
        if loss is not None and reward is not None:
            raise TypeError("give at most one of loss and reward")
        self._keep_log, self._path = flag("keep_log", keep_log), path
        self._start(
            learner,
            math.inf if timeout == math.inf else number("timeout", timeout),
            loss if loss is not None else 0 if reward is None else reward,
            loss is None,
        )
        if path is None:
            from oraclecb.serving._spool import Spool

            self._keep_in(Spool() if keep_log else None)
        else:
            from oraclecb.serving._database import Database

            Database.attach(self, path, flag("fsync", fsync))

    def log(self) -> Log:
        """What has been learned, time-outs included, in the order of the decisions.

        It holds losses if the constructor was given `loss`, and otherwise rewards.
        """
        if not self._keep_log:
            raise ValueError("this Pending was built with keep_log=False")
        return self._to_log(self._events())

    def _to_log(self, events: list[tuple[Any, ...]]) -> Log:
        bounds = self.learner.bounds
        name = "reward" if self._is_reward else "loss"
        rest: dict[str, Any] = {"bounds": bounds}
        if not events:
            rest |= {name: [], "actions": self.learner._usual_actions()}
            return Log(None, [], probability=1, **rest)
        events.sort(key=lambda event: event[0])
        _, *choices, outcomes, is_reward, weights = zip(*events, strict=True)
        if np.ndarray in map(type, outcomes):
            pages = [self._in_own_units(*each) for each in zip(outcomes, is_reward, strict=True)]
            rest |= self._page_outcomes(name, pages, played=choices[3])
        else:
            rest[name] = self._in_own_units(np.array(outcomes, np.float64), is_reward)
        return Log._from_choices(*choices, weight=weights, **rest)

    def _in_own_units(self, given: Any, is_reward: Any) -> Any:
        other = mirrored(given, self.learner.bounds)
        return np.where(np.equal(is_reward, self._is_reward), given, other)

    def _page_outcomes(self, name: str, pages: list[Any], played: Any) -> dict[str, Any]:
        """For each slot, unless some ranking had one outcome for the whole page."""
        pairs = zip(pages, played, strict=True)
        if not any(page.ndim == 0 and np.size(ids) > 1 for page, ids in pairs):
            return {name: [page.tolist() for page in pages]}
        totals = [
            self._silence if (own == self._silence).all() else np.nansum(own) for own in pages
        ]
        if (bounds := self.learner.bounds) is not None:
            bounds = min(bounds[0], *totals), max(bounds[1], *totals)
        return {name: totals, "bounds": bounds}

    def _refuse_if_learned(self, events: list[tuple[Any, ...]]) -> None:
        """For a learner that is new to the file, and about to be taught these events."""
        if events and self._to_log(events)._player(self.learner).was_learned():
            raise ValueError(
                f"the learner has already learned outcomes of {self._path}, which would count "
                "twice; leave out learn_log, since Pending teaches them itself"
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the learner. With `keep_log=False`, also delete the stored outcomes it learned."""
        learned = self._position
        self.learner.save(path)
        if self._path is not None and not self._keep_log:
            self._locked(lambda database: database.forget(learned))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Pending with {len(self):,} waiting>"
