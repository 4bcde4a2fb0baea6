"""Reading logs and tables from files, whole or in pieces."""

from collections.abc import Iterator, Sequence
from typing import Any

from oraclecb._action import ActionsLike
from oraclecb._contexts import FeatureTable
from oraclecb.logs import _vw
from oraclecb.logs._csv import CsvTable
from oraclecb.logs._formats import FilePath, format_of, naming
from oraclecb.logs._json_lines import JsonLinesTable
from oraclecb.logs._log import Log
from oraclecb.logs._options import LogSurvey, Options
from oraclecb.logs._parquet import ParquetTable
from oraclecb.logs._table import Table
from oraclecb.logs._table_log import TableLog
from oraclecb.logs._vw_log import VwLog

__all__ = ["LogSurvey", "iter_contexts", "iter_log", "read_log", "read_table", "survey_log"]


def read_log(
    path: FilePath,
    *,
    format: str | None = None,
    action: str | None = None,
    probability: str | None = None,
    loss: str | None = None,
    reward: str | None = None,
    weight: str | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    actions: ActionsLike | None = None,
    bounds: tuple[float, float] | None = None,
    categories: Sequence[str] = (),
) -> Log:
    """The log in a local file, gzipped or not. A malformed record raises, with its line number.

    Args:
        format: "csv", "tsv", "parquet", "jsonl", or Vowpal Wabbit's "cb", "cb_adf" or "dsjson".
            By default it is told from the content.
        action: The column of the actions played. This and the next four are by default found by
            their usual names.
        probability: The column of the chances that the actions had.
        loss: The column of the outcomes, if less is better.
        reward: The column of the outcomes, if more is better.
        weight: The column of how many events each row stands for.
        features: The columns of the context. By default all others, but for those whose names
            suggest an outcome or a row's id.
        ignore: Columns to leave out.
        actions: As for `Log`. For "cb", how many there are.
        bounds: As for `Log`.
        categories: Columns of a CSV file to keep as text, even where they look like numbers.
    """
    columns = action, probability, loss, reward, weight, features, ignore
    options = Options(format, *columns, actions, bounds, categories)
    with naming(path):
        [log] = _reader(path, options).logs(None, whole=True)
    return log


def survey_log(path: FilePath, **options: Any) -> LogSurvey:
    """A quick first pass, in constant memory. The options are those of `read_log`."""
    with naming(path):
        return _reader(path, Options(**options)).survey()


def iter_log(path: FilePath, survey: LogSurvey | None = None, **options: Any) -> Iterator[Log]:
    """The events of `read_log`, in pieces that agree on the bounds and the actions.

    The first has at least 2,048 events if the file does. A survey is made if one is needed and none
    is given.
    """
    with naming(path):
        yield from _reader(path, Options(**options)).logs(survey, whole=False)


def iter_contexts(path: FilePath, **options: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Pieces of (contexts, actions, mask), from a file that need not have outcomes.

    The actions are a `_core.Actions`, a `_core.ActionSets`, or None if neither the file nor the
    options give them.
    """
    with naming(path):
        yield from _reader(path, Options(**options), labelled=False).contexts()


def read_table(path: FilePath) -> FeatureTable:
    """All columns of a CSV, TSV, Parquet or JSON Lines file."""
    with naming(path):
        table = _table(path, format_of(path))
        for whole in table.pieces(table.names, whole=True):
            return whole
        raise ValueError("the table has no rows")


def _reader(path: FilePath, options: Options, labelled: bool = True) -> TableLog | VwLog:
    kind = format_of(path, options.format)
    if kind in _vw.KINDS:
        return VwLog(path, kind, options)
    return TableLog(path, _table(path, kind, options.categories), options, labelled)


def _table(path: FilePath, kind: str, categories: Sequence[str] = ()) -> Table:
    if kind in _vw.KINDS:
        raise ValueError(f"this is a log in the format {kind}, not a table")
    if kind in ("csv", "tsv"):
        return CsvTable(path, "\t" if kind == "tsv" else ",;\t|", categories)
    return ParquetTable(path) if kind == "parquet" else JsonLinesTable(path)
