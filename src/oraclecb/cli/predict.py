"""Choose an action for each context in a file, a piece at a time."""

import argparse
import csv
import io
import json
import re
import secrets
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclecb import _core
from oraclecb._errors import printable
from oraclecb._settings import integer
from oraclecb.cli._models import SavedModel, load_model
from oraclecb.cli._options import (
    add_feature_options,
    add_format,
    add_seed,
    name_of,
    reading_options,
)
from oraclecb.cli._outputs import check_output, text_output
from oraclecb.cli._terminal import columns_line, note, progress
from oraclecb.readers import LogSource, files_of

_CELLS_AT_ONCE = 1 << 20
_FORMULA = re.compile(r"\s*[=+\-@]")


class _Choices(NamedTuple):
    """For some rows: the ids on offer, the position chosen, and the whole distribution."""

    offered: list[Sequence[int | str]]
    chosen: list[int]
    probabilities: NDArray[np.float64]


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("model", metavar="MODEL", help="a file from train")
    parser.add_argument(
        "contexts", nargs="+", metavar="CONTEXTS", help="in any form that a log can have"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: standard output)")
    parser.add_argument("--greedy", action="store_true", help="take the best action, never explore")
    parser.add_argument(
        "-k", "--slots", type=int, metavar="K", help="rank this many actions for each context"
    )
    add_seed(parser, "for the draws (default: fresh ones)", None)
    parser.add_argument(
        "--json", action="store_true", help="write JSON Lines, with every action's probability"
    )
    add_format(parser)
    add_feature_options(parser)


def run(arguments: argparse.Namespace) -> None:
    """Write one line for each context, in order."""
    check_output(arguments.output, [arguments.model, *files_of(arguments.contexts)])
    model = load_model(arguments.model)
    model.learner._reseed(secrets.randbits(64) if arguments.seed is None else arguments.seed)
    source, name = _source(model, arguments), name_of(arguments.contexts)
    # A bar would be drawn over the rows.
    wants_bar = arguments.output is not None or not sys.stdout.isatty()
    with text_output(arguments.output) as file, progress("rows", wanted=wants_bar) as advance:
        rows = 0
        for batch in _batches(model, source, name):
            header, text = _lines(model, batch, rows, arguments)
            # Not before now, so that a refusal leaves standard output empty.
            file.write(text if rows or arguments.json else f"{header}\n{text}")
            rows += len(batch)
            advance(len(batch))
        if rows == 0:
            raise ValueError(f"{name} has no contexts")
        file.flush()
    if source.columns is not None:
        note(columns_line(source.columns.summary()))


def _source(model: SavedModel, arguments: argparse.Namespace) -> LogSource:
    options, own = reading_options(arguments), model.learner._usual_actions()
    if own is not None and LogSource(arguments.contexts, **options).numbers_its_actions:
        # Its lines need not name every action.
        options["actions"] = own.ids
    model.add_categories(options)
    if model.columns and not (arguments.features or arguments.ignore):
        options["features"] = list(model.columns)
    return LogSource(arguments.contexts, **options)


def _batches(model: SavedModel, source: LogSource, name: str) -> Iterator[_core.Batch]:
    own = model.learner._usual_actions()
    for at, (contexts, actions, mask) in enumerate(source.contexts()):
        if at == 0:
            model.check_columns(contexts, name)
        if actions is None:
            actions = own
        if actions is None:
            raise ValueError(
                f"{model.path} has no actions of its own, and the contexts bring none; "
                "if their lines are the actions of one event, pass --format cb_adf"
            )
        if np.ndim(mask) == 3:
            raise ValueError(f"{name}: each slot has its own actions, which predict does not take")
        batch = _core.Batch(model.own_contexts(contexts), actions, mask)
        step = _CELLS_AT_ONCE // batch.width + 1
        for start in range(0, len(batch), step):
            yield batch if len(batch) <= step else batch.take(slice(start, start + step))


def _lines(
    model: SavedModel, batch: _core.Batch, first_row: int, arguments: argparse.Namespace
) -> tuple[str, str]:
    """The header of a CSV file, and the text for these rows."""
    if arguments.slots is not None:
        pages = _rank(model, batch, integer("-k", arguments.slots, 1), arguments.greedy)
        return "row,slot,action,probability", _pages_text(pages, first_row, arguments.json)
    if getattr(batch.actions, "interval", None):
        return "action,density", _numbers_text(model, batch, arguments)
    choices = _choose(model, batch, arguments.greedy)
    return "action,probability", (_json_text if arguments.json else _csv_text)(choices)


def _rank(model: SavedModel, batch: _core.Batch, slots: int, greedy: bool) -> list[Any]:
    """Each page's ids and probabilities."""
    learner: Any = model.learner
    learner._check_rounds(batch, slots)
    if greedy:
        pages = np.full((len(batch), slots), _core.UNKNOWN_ACTION)
        index = _core.slot_distributions(learner, batch, pages, None, True, False, 0).argmax(axis=2)
        probabilities = np.ones(index.shape)
    else:
        drawn = learner._rank_batch(batch, slots)
        index, probabilities = drawn.indices, drawn.probabilities
    rows = zip(_offered(batch), index.tolist(), probabilities.tolist(), strict=True)
    return [([ids[at] for at in page], chances) for ids, page, chances in rows]


def _pages_text(pages: list[Any], first_row: int, as_json: bool) -> str:
    if as_json:
        return "".join(f"{json.dumps({'action': ids, 'probability': p})}\n" for ids, p in pages)
    return "".join(
        f"{row},{slot},{_cell(action)},{chance!r}\n"
        for row, page in enumerate(pages, first_row + 1)
        for slot, (action, chance) in enumerate(zip(*page, strict=True), 1)
    )


def _numbers_text(model: SavedModel, batch: _core.Batch, arguments: argparse.Namespace) -> str:
    """The best number has no density."""
    if arguments.greedy:
        rows = [(each, None) for each in batch.actions.ids_at(model.learner._best(batch)).tolist()]
    else:
        drawn = model.learner._choose_batch(batch)
        rows = list(zip(drawn.action.tolist(), drawn.density.tolist(), strict=True))
    if arguments.json:
        return "".join(f"{json.dumps({'action': a, 'density': d})}\n" for a, d in rows)
    return "".join(f"{action!r},{density or ''}\n" for action, density in rows)


def _choose(model: SavedModel, batch: _core.Batch, greedy: bool) -> _Choices:
    if greedy:
        index = model.learner._best(batch)
        probabilities = (index[:, None] == np.arange(batch.width)).astype(np.float64)
    else:
        decisions = model.learner._choose_batch(batch)
        index, probabilities = decisions.index, decisions.probabilities
    return _Choices(_offered(batch), index.tolist(), probabilities)


def _offered(batch: _core.Batch) -> list[Sequence[int | str]]:
    """Each row's ids. Rows with the same set share one object."""
    actions = batch.actions
    if isinstance(actions, _core.Actions):
        return [actions.ids] * len(batch)
    if actions.numbered:
        # Asking a parsed set for its ids would build it.
        return list(map(lru_cache(range), actions.sizes().tolist()))
    ids = [each.ids for each in actions.sets]
    return [ids[which] for which in actions.which.tolist()]


def _chances(index: list[int], probabilities: NDArray[np.float64]) -> list[str]:
    return _core.probability_texts(probabilities[np.arange(len(index)), index, None])


def _csv_text(choices: _Choices) -> str:
    offered, index, probabilities = choices
    rows = zip(offered, index, _chances(index, probabilities), strict=True)
    return "".join([f"{_cell(ids[at])},{chance}\n" for ids, at, chance in rows])


def _json_text(choices: _Choices) -> str:
    offered, index, probabilities = choices
    latest, texts, listed, lines = None, [], "", []
    chances = _chances(index, probabilities)
    rows = _core.probability_texts(probabilities, [*map(len, offered)])
    for ids, at, chance, row in zip(offered, index, chances, rows, strict=True):
        if ids is not latest:
            latest, texts = ids, [*map(json.dumps, ids)]
            listed = ", ".join(texts)
        chosen = f'"action": {texts[at]}, "probability": {chance}'
        lines.append(f'{{{chosen}, "actions": [{listed}], "probabilities": [{row}]}}\n')
    return "".join(lines)


@lru_cache(maxsize=4096)
def _cell(action: int | str) -> str:
    """An id that neither a spreadsheet nor a terminal takes for a command."""
    if not isinstance(action, str):
        return str(action)
    line = io.StringIO()
    text = "'" * bool(_FORMULA.match(action)) + printable(action)
    csv.writer(line, lineterminator="").writerow([text])
    return line.getvalue()
