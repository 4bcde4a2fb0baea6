"""What the constructors of all learners share."""

import copy
import os
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

from oraclecb import _core
from oraclecb._configured import Configured, Setting
from oraclecb._progress import progress_bar
from oraclecb._settings import integer, number
from oraclecb.data.actions import Interval
from oraclecb.data.bounds import checked_bounds
from oraclecb.data.log import Log

FloorLike: TypeAlias = float | Mapping[Any, float]


class Learner(_core.Learner, Configured):
    """The base of all learners.

    Each takes `seed` (an integer, or None for a fresh random stream), `bounds` (the lowest and
    highest outcome that can occur) and `min_probability` by keyword. Learners over regression also
    take `bounds=None`.
    """

    seed = Setting[int | None]()
    bounds = Setting[tuple[float, float] | None]()

    @property
    def min_probability(self) -> FloorLike:
        """The least probability of each available action, as a number or a mapping by id.

        You can set it at any time. Floors that add up to more than 1 are scaled down. For an
        `Interval`, it is the least density as a share of the uniform one.
        """
        return copy.copy(self._settings["min_probability"])  # type: ignore[no-any-return]

    @min_probability.setter
    def min_probability(self, floor: FloorLike) -> None:
        is_interval = isinstance(self._settings.get("actions"), Interval)
        if isinstance(floor, Mapping) and not is_interval:
            floor = self._floors_by_id(floor)
            self._set_floor(0, floor)
        else:
            floor = number("min_probability", floor, 0, 1)
            # Of an interval, it is the share of uniform play.
            self._set_floor(floor / Interval.CELLS if is_interval else floor, {})
        self._settings = {**self._settings, "min_probability": floor}

    def _floors_by_id(self, floors: Mapping[Any, float]) -> dict[Any, float]:
        own, checked = self._usual_actions(), {}
        known = None if own is None else set(own.ids if own.has_ids() else ())
        for action, floor in floors.items():
            name = f"min_probability[{action!r}]"
            if isinstance(action, float):
                action = float(action)
            elif not isinstance(action, str):
                action = integer(f"the id in {name}", action, -(2**63))
            if known is not None and action not in known:
                raise ValueError(
                    f"{name} names none of the learner's actions; "
                    "if they change from call to call, build it with actions=None"
                )
            checked[action] = number(name, floor, 0, 1)
        return checked

    @property
    def _over_policies(self) -> bool:
        return self._source is not None

    def _start(self, actions: Any, oracle: Any, seed: Any, bounds: Any, **settings: Any) -> None:
        """Build the compiled learner over an oracle."""
        raise NotImplementedError

    def learn_log(self, log: Log, *, progress: bool = False) -> None:
        """Learn every event of a log. Its outcomes must lie within `bounds`.

        The whole log is checked first. Events are then learned in order, unless that order would
        mislead the learner, as that of a log sorted by outcome, action or a feature would. Learners
        over policies need the log to have probabilities. `progress=True` shows a progress bar.
        """
        if not isinstance(log, Log):
            raise TypeError(f"log must be a Log, not {type(log).__name__}")
        if self._over_policies and log.probability is None:
            raise ValueError("the log has no probabilities, which a learner over policies needs")
        with progress_bar("events", len(log), progress, self):
            log._for_learner(self)._teach(self)

    def spawn(self, count: int) -> list[Self]:
        """`count` independent copies, each with its own random stream.

        If the learner has a seed, the copies' streams are reproducible, and each call gives new
        ones. The learner's own stream is not affected.
        """
        children = [copy.deepcopy(self) for _ in range(integer("count", count, 0, 1 << 20))]
        if self.seed is not None:
            for child in children:
                child._reseed(self._spawn_seed())
        return children

    def _reseed(self, seed: int) -> None:
        self._settings = {**self._settings, "seed": integer("seed", seed, 0, 2**64 - 1)}
        self._seed(self._settings["seed"])

    def _keep(self, settings: dict[str, Any]) -> None:
        """The last step of construction."""
        self._settings = settings
        self.min_probability = settings["min_probability"]
        if settings["seed"] is not None:
            self._seed(settings["seed"])
        self._choose_salt()

    def __repr__(self) -> str:
        learned = f" after {self.rounds} round{'s' * (self.rounds > 1)}" if self.rounds else ""
        return Configured.__repr__(self) + learned


def load(path: str | os.PathLike[str], seed: int | None = None) -> Any:
    """The learner or oracle that `save` wrote.

    A learner that was given a seed resumes its random stream, and any other starts a fresh one.
    `seed` sets a new stream. A damaged file raises `ValueError`.
    """
    from oraclecb.storage import model_file

    model, _ = model_file.load(path)
    if seed is not None:
        if not isinstance(model, Learner):
            raise ValueError(f"seed is for learners, but the file holds {model!r}")
        model._reseed(seed)
    return model


def common_settings(seed: object, bounds: Any, *, needs_bounds: bool = True) -> dict[str, Any]:
    """The checked `seed` and `bounds`."""
    if bounds is None and needs_bounds:
        raise ValueError(
            "bounds=None is for learners over regression; one over policies, or over "
            "ExponentialWeights, needs the lowest and highest outcome"
        )
    return {
        "seed": None if seed is None else integer("seed", seed, 0, 2**64 - 1),
        "bounds": None if bounds is None else checked_bounds(bounds),
    }
