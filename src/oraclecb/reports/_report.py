"""The report and its forms."""

import copy
import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from oraclecb import _core
from oraclecb._files import replacing
from oraclecb.data.log import Log
from oraclecb.evaluation import has_learned
from oraclecb.learners.base import Learner
from oraclecb.oracles import Oracle
from oraclecb.reports import _features, _html, _outcomes, _sections

# Traffic and importance come from this many events, and calibration from at most that many.
_SAMPLE, _LARGEST_SAMPLE = 2000, 200_000


@dataclass(repr=False)
class Report:
    """What a learner has learned. It prints as text, and shows as a page in a notebook.

    Attributes:
        learner: Its class and settings.
        rounds: How many outcomes it has learned.
        outcome: "reward" if the log has rewards, and otherwise "loss".
        events: How many events the log has, or None without one.
        learned_log: Whether it has learned events of that log, which flatters its calibration.
        actions: For each, its `traffic` now, its `predicted` mean outcome and, from the log, its
            `logged_traffic` and `observed` mean. Without a log they are for an empty context.
        traffic_over_time: The most played actions' `shares` of each stretch of the log.
        calibration: Bins of events, each with its `predicted` and `observed` mean outcome.
        features: For each, the share of `decisions_changed` by shuffling it, and its `worth`: the
            mean outcome that the learner then expects to lose.
        unknown_keys: Each `key` of the log's contexts that the learner does not know, how many
            `events` have it, and any `similar` key that it knows.
        changes: The rounds at which its oracle detected a change.
        weights: The weight of each of `Auto`'s models, by name.
    """

    learner: str
    rounds: int
    outcome: str = "loss"
    events: int | None = None
    learned_log: bool = False
    actions: list[dict[str, Any]] = field(default_factory=list)
    traffic_over_time: list[dict[str, Any]] = field(default_factory=list)
    calibration: list[dict[str, Any]] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)
    unknown_keys: list[dict[str, Any]] = field(default_factory=list)
    changes: list[int] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The report as a dict of plain lists, numbers and strings."""
        return asdict(self)

    def to_json(self) -> str:
        """The report as the text of a JSON object."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_html(self) -> str:
        """One page with plots, which runs no script and fetches nothing."""
        return _html.page(self.to_dict())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a .html, .json or .txt file, whole or not at all."""
        forms = {
            ".html": self.to_html,
            ".htm": self.to_html,
            ".json": self.to_json,
            ".txt": self.__str__,
        }
        if (form := forms.get(os.path.splitext(path)[1].lower())) is None:
            raise ValueError(f"{os.fspath(path)}: a report's name must end in .html, .json or .txt")
        with replacing(path) as draft:
            draft.write_text(form() + "\n", "utf-8")

    def __repr__(self) -> str:
        return _sections.text(self.to_dict())

    def _repr_html_(self) -> str:
        return _html.fragment(self.to_dict())


def report(learner: Learner, log: Log | None = None) -> Report:
    """What `learner` has learned. It is not changed.

    A learner keeps neither its features' names nor its traffic, so most of the report needs a
    `log`. It is best to pass recent events that the learner has not been trained on.

    Example:
        >>> bandit = ocb.SquareCB(["email", "push"])
        >>> bandit.learn_log(ocb.Log([{"age": 34}] * 9, ["email"] * 9, reward=1))
        >>> ocb.report(bandit, ocb.Log([{"agee": 34}], ["push"], reward=0)).unknown_keys
        [{'key': 'agee', 'events': 1, 'similar': 'age'}]
    """
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one of oraclecb's learners, not {learner!r}")
    if not isinstance(log, Log | None):
        raise TypeError(f"log must be a Log, not {type(log).__name__}")
    if isinstance(learner._oracle, Oracle):
        learner = copy.deepcopy(learner)  # another thread may be teaching it
    oracle = learner._oracle if isinstance(learner._oracle, Oracle) else None
    found = Report(repr(learner), learner.rounds)
    found.changes, found.weights = getattr(oracle, "changes", []), getattr(oracle, "weights", {})
    if log is None:
        found.actions = _by_traffic(_without_context(learner), {})
    else:
        _add_log(found, learner, log)
    return found


def _without_context(learner: Learner) -> dict[Any, dict[str, Any]]:
    if (actions := learner._usual_actions()) is None:
        return {}
    try:
        return _outcomes.beliefs(learner, _core.Batch([None], actions), np.ones(1), False)
    except (KeyError, TypeError, ValueError):  # it needs a context
        return {action: {} for action in actions.ids}


def _add_log(found: Report, learner: Learner, log: Log) -> None:
    if not log.weight.any():
        raise ValueError("the log has no events, or their weights are all 0")
    found.events, found.outcome = len(log), "loss" if log.reward is None else "reward"
    found.learned_log = has_learned(learner, log)
    log = (log if log.weight.all() else log[log.weight > 0])._for_learner(learner)._simplified()
    order = np.random.default_rng(0).permutation(len(log))
    sample = log[order[:_SAMPLE]]
    beliefs = _outcomes.beliefs(learner, sample._batch, sample.weight, log.loss is None)
    found.actions = _by_traffic(beliefs, _outcomes.records(log))
    found.traffic_over_time = _outcomes.traffic_over_time(log)
    found.calibration = _outcomes.calibration(learner, log[np.sort(order[:_LARGEST_SAMPLE])])
    found.features = _features.importances(learner, sample)
    found.unknown_keys = _features.unknown_keys(learner, log)


def _by_traffic(beliefs: dict[Any, Any], records: dict[Any, Any]) -> list[dict[str, Any]]:
    blank = dict.fromkeys(["traffic", "predicted", "logged_traffic", "observed"])
    rows = [
        {"action": action, **blank, **beliefs.get(action, {}), **records.get(action, {})}
        for action in beliefs | records
    ]
    return sorted(rows, key=lambda row: -(row["traffic"] or 0))
