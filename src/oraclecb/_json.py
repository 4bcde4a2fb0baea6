"""Decisions as JSON. docs/serving.md lists the fields."""

import json
import math
from typing import Any

import numpy as np

from oraclecb import _core
from oraclecb.data.actions import actions_from_plain, actions_to_plain, plain_id
from oraclecb.data.contexts import SparseRows
from oraclecb.data.values import plain

_VERSION = 2
# Past either, a decision over a learner's own actions takes the compact form. Together they keep
# it under 1 KB, context aside.
_MOST_ACTIONS_LISTED, _LONGEST_ACTIONS_TEXT = 16, 300

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
# How the last text that was read ended, and its actions. The next mostly has the same.
_latest: tuple[str, _core.Actions] | None = None


def actions_to_json(actions: _core.Actions) -> str:
    """The text of a list of actions."""
    if actions.text is None:
        actions.text = _encode(actions_to_plain(actions.given()))
    return actions.text


def actions_from_json(text: str) -> _core.Actions:
    """The reverse of `actions_to_json`."""
    return _core.Actions(actions_from_plain(json.loads(text)))


def to_json(decision: _core.Decision, full: bool) -> str:
    """The text of one JSON object."""
    if decision._record is not None and not full:
        return _encode(decision._record)
    actions = decision._offered
    if actions.interval is not None and not full:
        return compact_json(decision)
    text = actions_to_json(actions)
    is_long = len(actions) > _MOST_ACTIONS_LISTED or len(text) > _LONGEST_ACTIONS_TEXT
    if not full and (decision._is_compact or (is_long and actions.from_constructor)):
        return compact_json(decision)
    mask = decision._mask
    record = _common_fields(decision) | {"mask": None if mask is None else mask.tolist()}
    if isinstance(decision, _core.Ranking):
        if decision._is_compact:
            raise ValueError("compact JSON has no actions; read it with from_json(text, actions)")
        return f'{_encode(record)[:-1]},"actions":{text}}}'
    shares = decision._probabilities_text()
    return f'{_encode(record)[:-1]},"probabilities":{shares},"actions":{text}}}'


def compact_json(decision: _core.Decision) -> str:
    """Without the other actions and their probabilities.

    Places and the mask follow the order of the actions' keys, which is the same in every process.
    """
    actions, mask = decision._offered, decision._mask
    order = actions.key_order()
    record = _common_fields(decision)
    record["mask"] = None if mask is None else np.packbits(mask[order]).tobytes().hex()
    record["actions_digest"] = str(actions.unordered_digest())
    if isinstance(decision, _core.Ranking):
        record["place"] = [int((order == index).argmax()) for index in record["index"]]
    else:
        record["place"] = int((order == decision.index).argmax())
    if actions.interval is not None:
        record["actions"] = actions_to_plain(actions.interval)
    return _encode(record)


def _common_fields(decision: _core.Decision) -> dict[str, Any]:
    record: dict[str, Any] = {
        "version": _VERSION,
        # As strings, since many readers of JSON would round integers this large.
        "id": str(decision.id),
        "learner": str(decision._signature),
        "sequence": decision._sequence,
    }
    if decision._key:
        record["key_digest"] = str(decision._key)
    if isinstance(decision, _core.Ranking):
        record["action"] = [plain_id(action) for action in decision.actions]
        record["index"] = decision.indices.tolist()
        record["probability"], record["note"] = decision._page[1:].tolist()
    else:
        record["action"], record["index"] = plain_id(decision.action), decision.index
        record["probability"], record["note"] = decision.probability, decision._note.tolist()
    if decision._offered.interval is not None:
        record["density"], record["cell_probability"] = decision.density, decision._share
    context = decision.context
    if isinstance(context, SparseRows):
        columns, values = context.columns.tolist(), context.values.tolist()
        record["sparse_context"] = {"columns": columns, "values": values, "width": context.width}
    else:
        record["context"] = plain(context)
    return record


def from_json(text: str | bytes | dict[str, Any], actions: Any = None) -> _core.Decision:
    """The decision that `to_json` wrote, from the text or from the parsed object."""
    if actions is not None and not isinstance(actions, _core.Actions):
        actions = _core.Actions(actions)
    try:
        record, own = (text, None) if isinstance(text, dict) else _parse(text)
        if record["version"] not in (1, _VERSION):
            raise ValueError(f"its version is {record['version']!r}; upgrade oraclecb")
        if not math.isfinite(sum(record["note"])):
            raise ValueError("its note is damaged")
        if "actions_digest" not in record:
            return _from_full(record, own or _core.Actions(actions_from_plain(record["actions"])))
        if actions is None and "density" in record:
            actions = own or _core.Actions(actions_from_plain(record["actions"]))
        if actions is None:
            return _without_actions(record)
        if record["actions_digest"] == str(actions.unordered_digest()):
            return _from_compact(record, actions)
    except KeyError as error:
        raise ValueError(f"not a decision: the field {error} is missing") from None
    except (TypeError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(f"not a decision: {error}") from None
    raise ValueError("the decision was made among other actions than these")


def _parse(text: str | bytes) -> tuple[Any, _core.Actions | None]:
    """The record, and its actions if they have been built."""
    global _latest
    if isinstance(text, str) and (latest := _latest) and text.endswith(latest[0]):
        return json.loads(text[: -len(latest[0])] + "}"), latest[1]
    record = json.loads(text)
    if not (isinstance(text, str) and isinstance(record, dict) and "actions" in record):
        return record, None
    actions = _core.Actions(actions_from_plain(record["actions"]))
    _latest = f',"actions":{_encode(record["actions"])}}}', actions
    return record, actions


def _from_full(record: dict[str, Any], actions: _core.Actions) -> _core.Decision:
    if isinstance(record["action"], list):
        return _ranking(record, actions, record["mask"], record["index"])
    shares = record["probabilities"]
    decision = _restore(record, actions, record["mask"], record["index"], shares)
    if not (abs(sum(shares) - 1) < 1e-6 and min(shares) >= 0):
        raise ValueError("its probabilities are no distribution")
    if (decision.action, decision.probability) != (record["action"], record["probability"]):
        raise ValueError("its action or probability disagrees with its index")
    return decision


def _from_compact(record: dict[str, Any], actions: _core.Actions) -> _core.Decision:
    order, mask = actions.key_order(), None
    if record["mask"] is not None:
        bits = np.frombuffer(bytes.fromhex(record["mask"]), np.uint8)
        if len(bits) != (len(order) + 7) // 8:
            raise ValueError("its mask does not fit its actions")
        mask = np.empty(len(order), bool)
        mask[order] = np.unpackbits(bits, count=len(order))
    if isinstance(record["action"], list):
        return _ranking(record, actions, mask, order[record["place"]])
    decision = _restore(record, actions, mask, int(order[record["place"]]), _probability(record))
    if actions.has_ids() and decision.action != record["action"]:
        raise ValueError("its action disagrees with its place")
    return decision


def _without_actions(record: dict[str, Any]) -> _core.Decision:
    """It knows only the chosen action, and keeps the record for the learner that has the others."""
    is_page = isinstance(record["action"], list)
    place = list if is_page else int
    kinds = {"actions_digest": str, "place": place, "index": place, "mask": str | None}
    for name, kind in kinds.items():
        if not isinstance(record[name], kind):
            raise TypeError(f"its {name} is damaged")
    chosen = _core.Actions(dict.fromkeys(record["action"] if is_page else [record["action"]]))
    if is_page:
        decision = _ranking(record, chosen, None, range(len(record["index"])))
    else:
        decision = _restore(record, chosen, None, 0, _probability(record))
    decision._keep_record(record | _common_fields(decision) | {"index": record["index"]})
    return decision


def _probability(record: dict[str, Any]) -> float:
    share = record["cell_probability" if "density" in record else "probability"]
    if not 0 < share <= 1:
        raise ValueError("its probability is outside (0, 1]")
    return float(share)


def _restore(
    record: dict[str, Any], actions: _core.Actions, mask: Any, index: int, shares: Any
) -> _core.Decision:
    value = None if actions.interval is None else record["action"]
    if value is not None and not abs(actions.interval.centers[index] - value) <= (
        0.501 * actions.interval._cell_width
    ):
        raise ValueError("its action disagrees with its index")
    return _core.restore_decision(
        _context(record),
        actions,
        mask,
        index,
        shares,
        record["note"],
        int(record["id"]),
        int(record["learner"]),
        0 if record["version"] == 1 else record["sequence"],
        value=value,
        key=int(record.get("key_digest", 0)),
    )


def _ranking(
    record: dict[str, Any], actions: _core.Actions, mask: Any, indices: Any
) -> _core.Decision:
    page = [indices, record["probability"], record["note"]]
    identity = int(record["id"]), int(record["learner"]), record["sequence"]
    key = int(record.get("key_digest", 0))
    ranking = _core.restore_ranking(_context(record), actions, mask, page, *identity, key=key)
    if actions.has_ids() and ranking.actions != record["action"]:
        raise ValueError("its actions disagree with their indices")
    return ranking


def _context(record: dict[str, Any]) -> Any:
    if "sparse_context" not in record:
        return record["context"]
    row = record["sparse_context"]
    if len(row["columns"]) != len(row["values"]) or row["width"] < 1:
        raise ValueError("its sparse context is damaged")
    return SparseRows([0, len(row["columns"])], row["columns"], row["values"], row["width"])
