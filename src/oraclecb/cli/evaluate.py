"""Estimate how models or learners would have done on a log, beside the policy that made it."""

import argparse
from dataclasses import asdict
from typing import Any

import numpy as np

import oraclecb as ocb
from oraclecb import plots
from oraclecb.cli._learners import add_learner_options, recipes
from oraclecb.cli._models import SavedModel, load_model
from oraclecb.cli._options import (
    add_group_options,
    add_log_options,
    add_report_options,
    add_seed,
    name_of,
    reading_options,
)
from oraclecb.cli._outputs import check_plot, plotting
from oraclecb.cli._terminal import columns_line, note, print_json, progress, say
from oraclecb.cli._verdicts import LOGGER, print_report, verdict
from oraclecb.evaluation import METHODS, against_logger, checked_level, has_learned, mean_outcome
from oraclecb.readers import LogSource, OrderCheck, files_of


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add_log_options(parser)
    add_group_options(parser)
    parser.add_argument("--model", action="append", default=[], help="a file from train")
    add_learner_options(parser)
    parser.add_argument(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="of the rows, at the end, on which learners are scored and not trained (default: 0.5)",
    )
    parser.add_argument("--method", choices=METHODS, default="dr", help="(default: dr)")
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default: 0.95)")
    parser.add_argument(
        "--click-model",
        choices=("position", "cascade", "additive"),
        help="what to assume of a ranking's slots (default: by the log's outcomes)",
    )
    parser.add_argument("--greedy", action="store_true", help="score the best action alone")
    parser.add_argument(
        "--allow-seen", action="store_true", help="score a model on the log that it was trained on"
    )
    add_seed(parser, "for the learners")
    add_report_options(parser, plot="draw the estimates with their intervals")


def run(arguments: argparse.Namespace) -> None:
    """Print each policy's estimate, its difference from the logging policy, and a verdict."""
    check_plot(arguments.plot, [*files_of(arguments.log), *arguments.model])
    level, holdout = checked_level(arguments.level), _holdout(arguments)
    models = {path: load_model(path) for path in arguments.model}
    options = reading_options(arguments)
    for model in models.values():
        model.add_categories(options)
    source, origin = LogSource(arguments.log, **options), name_of(arguments.log)
    with progress("reading"):
        log = source.read()._with_groups_found()
    if len(log) < (2 if holdout else 1):
        raise ValueError(f"{origin} has too few events: {len(log)}")
    if log.probability is None and arguments.method != "dm":
        raise ValueError(
            f"{origin} has no probabilities, without which no estimate is unbiased; "
            "name their column with --probability, or accept the bias of --method dm"
        )
    for model in models.values():
        model.check_columns(log.contexts, origin)
    trained_on = 0
    if holdout:
        trained_on = min(max(round(len(log) * (1 - holdout)), 1), len(log) - 1)
        earlier, log = _split(log, trained_on, arguments.seed)
    for model in () if arguments.allow_seen else models.values():
        _refuse_seen(model, log, origin)
    if holdout:
        models |= _trained(earlier, arguments)

    with progress("scoring"):
        scored = [(model.learner, model.own_log(log)) for model in models.values()]
        found = against_logger(
            scored,
            arguments.method,
            level,
            arguments.greedy,
            arguments.allow_seen,
            arguments.click_model,
        )
    estimates, rows = {LOGGER: mean_outcome(log, level)}, []
    for name, (estimate, difference) in zip(models, found, strict=True):
        estimates[name] = estimate
        rows.append(
            {
                "name": name,
                "estimate": asdict(estimate),
                "difference": asdict(difference),
                "verdict": verdict(difference, higher_is_better=log.loss is None),
            }
        )
    result: dict[str, Any] = {
        "outcome": "reward" if log.loss is None else "loss",
        "chosen_columns": source.columns and source.columns.summary(),
        "trained_on": trained_on,
        "evaluated_on": len(log),
        "logging_policy": asdict(estimates[LOGGER]),
        "policies": rows,
    }
    if arguments.plot:
        with plotting(arguments.plot, height=1.4 + 0.4 * len(estimates)) as ax:
            plots.estimates(estimates, ax, reference=estimates[LOGGER].value)
            ax.set_xlabel(f"mean {result['outcome']}: {ax.get_xlabel()}")
    if result["chosen_columns"] and not arguments.json:
        say(columns_line(result["chosen_columns"]))
    (print_json if arguments.json else print_report)(result)


def _holdout(arguments: argparse.Namespace) -> float | None:
    """The share of the rows to score on, or None if nothing is trained."""
    if arguments.model and not (arguments.learner or arguments.oracle):
        if arguments.holdout is not None:
            raise ValueError("--holdout goes with --learner; a --model is scored on the whole log")
        return None
    share: float = 0.5 if arguments.holdout is None else arguments.holdout
    if not 0 < share < 1:
        raise ValueError(f"--holdout must lie between 0 and 1, not {share:g}")
    return share


def _split(log: ocb.Log, count: int, seed: int) -> tuple[ocb.Log, ocb.Log]:
    """So many events to train on, and the rest. A sorted log's last rows are no fair sample."""
    order = OrderCheck()
    order.count(log)
    if not order.is_sorted:
        return log[:count], log[count:]
    note("the log is not in order of time, so its events are held out at random")
    is_early = np.random.default_rng(seed).permutation(len(log)) < count
    return log[is_early], log[~is_early]


def _refuse_seen(model: SavedModel, log: ocb.Log, source: str) -> None:
    if has_learned(model.learner, model.own_log(log)):
        raise ValueError(
            f"{model.path} was trained on events of {source}, so it would look better than it is; "
            "evaluate on later events, hold some out with --learner, or pass --allow-seen"
        )


def _trained(log: ocb.Log, arguments: argparse.Namespace) -> dict[str, SavedModel]:
    models = {
        str(recipe): SavedModel(
            str(recipe), recipe.build(log.actions, arguments.seed, log.bounds), None
        )
        for recipe in recipes(arguments)
    }
    with progress("training", len(models)) as advance:
        for model in models.values():
            model.learner.learn_log(model.own_log(log))
            advance(1)
    return models
