"""Model files, and the names of the columns that they were trained on.

A model holds only hashes of its features' names, and takes an absent feature for a missing value.
So the names go in a small file beside it, which counts only while its checksum is the model's.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import oraclecb as ocb
from oraclecb import _core
from oraclecb._contexts import FeatureTable
from oraclecb._files import replacing
from oraclecb.cli._labelled import as_matrix
from oraclecb.cli._terminal import note
from oraclecb.learners.policy import PolicyLearner
from oraclecb.logs._table import as_list, listed

# By name, what each holds: "numbers", "text" or "other".
Columns: TypeAlias = dict[str, str]


@dataclass
class Model:
    """A learner from a file, with the columns that it was trained on if those are known."""

    path: str
    learner: ocb.Learner
    columns: Columns | None

    def check_columns(self, contexts: Any, source: str) -> None:
        """Refuse contexts that lack any of the columns, or have one of another kind."""
        present = columns_of(contexts) or {}
        if self.columns is None:
            if present:
                note(f"columns not checked: no {columns_path(self.path)} matches the model")
            return
        if missing := [name for name in self.columns if name not in present]:
            raise ValueError(
                f"{source} lacks columns that {self.path} was trained on: {listed(missing)}"
            )
        for name, kind in self.columns.items():
            if {kind, present[name]} == {"numbers", "text"}:
                raise ValueError(
                    f"{source}: the column {name!r} holds {present[name]}, "
                    f"but {self.path} was trained on {kind}"
                )

    def categories(self) -> list[str]:
        """The columns that must be read as text, whatever one file's cells look like."""
        return [name for name, kind in (self.columns or {}).items() if kind == "text"]

    def own_contexts(self, contexts: Any) -> Any:
        """Contexts in the form that it was trained on."""
        if not isinstance(contexts, FeatureTable):
            return contexts
        # Any other column, such as an id, would only add noise.
        names = sorted(contexts.columns if self.columns is None else self.columns)
        table = FeatureTable({name: contexts.columns[name] for name in names}, len(contexts))
        return as_matrix(table) if isinstance(self.learner, PolicyLearner) else table

    def own_log(self, log: ocb.Log) -> ocb.Log:
        """The log with its `own_contexts`."""
        if not isinstance(log.contexts, FeatureTable):
            return log
        batch = _core.Batch(self.own_contexts(log.contexts), log._batch.actions, log.mask)
        return log._with(batch, log.index)


def columns_of(contexts: Any) -> Columns | None:
    """None unless they came from a table."""
    if not isinstance(contexts, FeatureTable):
        return None
    return {name: _kind(column) for name, column in contexts.columns.items()}


def _kind(column: Any) -> str:
    types = set(map(type, as_list(column))) - {type(None)}
    if types == {str}:
        return "text"
    return "numbers" if types and types <= {int, float, bool} else "other"


def columns_path(model_path: str) -> str:
    """Where a model's columns are listed."""
    return f"{model_path}.columns.json"


def load_model(path: str) -> Model:
    """The learner in a file."""
    learner = ocb.load(path)
    if not isinstance(learner, ocb.Learner):
        raise ValueError(f"{path} holds an oracle, not a learner")
    try:
        stored = json.loads(Path(columns_path(path)).read_bytes())
        columns = {name: str(kind) for name, kind in dict(stored["columns"]).items()}
        return Model(path, learner, columns if stored["model_sha256"] == _checksum(path) else None)
    except FileNotFoundError:
        return Model(path, learner, None)
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{columns_path(path)} is damaged; delete it or train again") from None


def save_model(model: Model) -> None:
    """Write a learner, and its columns if it has any."""
    with replacing(model.path) as model_draft:
        model.learner.save(model_draft)
        if model.columns is not None:
            stored = {"model_sha256": _checksum(model_draft), "columns": model.columns}
            with replacing(columns_path(model.path)) as draft:
                draft.write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


def _checksum(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
