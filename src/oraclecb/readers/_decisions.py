"""Lines of `Decision.to_json`, each with its outcome added."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from oraclecb import _core
from oraclecb._errors import row_error
from oraclecb.data.contexts import FeatureTable, stack_contexts
from oraclecb.data.log import Log
from oraclecb.readers._columns import ColumnRoles
from oraclecb.readers._options import Options
from oraclecb.readers._table import TableFile
from oraclecb.readers._table_log import TableLog


def holds_decisions(names: Collection[str]) -> bool:
    """By the names of a table's columns."""
    return {"version", "learner", "action", "index", "probability", "note"}.issubset(names)


class DecisionLog(TableLog):
    """Its features are each decision's context, and no other column."""

    def __init__(
        self, name: str | None, table: TableFile, columns: ColumnRoles, options: Options
    ) -> None:
        roles = {
            role: own for role, own in columns.roles.items() if role not in ("offered", "mask")
        }
        fields = [own for own in table.names if own not in roles.values()]
        super().__init__(name, table, replace(columns, roles=roles, features=fields), options)
        self.columns.leaks, self.columns.shown_features = [], ["context"]
        self.infers_actions = self._actions is None and "actions" not in table.names
        # A group that was asked for is not for the decisions' keys to replace.
        self._group = None if options.group is None else False

    def prepare(self, guess: bool) -> None:
        uses = dict.fromkeys(self._table.names, "field") | dict.fromkeys(self._roles.values(), "id")
        self._table.prepare(uses, guess)

    def contexts(self) -> Any:
        return self._each(self._unlabelled, self._table.names)

    def _log(self, piece: FeatureTable, actions: _core.Actions | None, bounds: Any) -> Log:
        feedback = {"bounds": bounds, "group": self._group} | self._feedback(piece)
        del feedback["probability"]
        log = self._decided(piece, actions, feedback)
        log._actions_given = not self.infers_actions
        return log

    def _unlabelled(self, piece: FeatureTable) -> tuple[Any, Any, Any]:
        log = self._decided(piece, None, {"loss": 0.0})
        return log.contexts, None if self.infers_actions else log._batch.actions, log.mask

    def _decided(self, piece: FeatureTable, actions: Any, feedback: dict[str, Any]) -> Log:
        decisions = [self._decision(piece[row], row) for row in range(len(piece))]
        if not self.infers_actions:
            return Log.from_decisions(decisions, **feedback)
        contexts = stack_contexts([each.context for each in decisions])
        played, chances = zip(*(each._played() for each in decisions), strict=True)
        log = Log(contexts, list(played), probability=chances, actions=actions, **feedback)
        return log._drawn_with([each._key for each in decisions])

    def _decision(self, fields: dict[str, Any], row: int) -> _core.Decision:
        record = {"mask": None, "context": None}
        record |= {name: value for name, value in fields.items() if value is not None}
        try:
            lacks_actions = self._actions is None and "actions" not in record
            if lacks_actions and (record["mask"] is not None or not self.infers_actions):
                raise ValueError("it is in the compact form; give the learner's actions")
            return _core.Decision.from_json(record, self._actions)
        except ValueError as error:
            raise row_error(ValueError, "decision", row, f": {error}") from None
