"""Actions as a caller gives them, and as a Python oracle sees them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

ActionsLike: TypeAlias = int | Sequence[int | str] | np.ndarray[Any, Any]


class Action:
    """An action's stable id and its features.

    It is also the id itself, an `int` or a `str`, so it can index arrays and dicts directly.
    """

    id: int | str
    features: Any = None


class _NumberedAction(Action, int):
    pass


class _NamedAction(Action, str):
    pass


def make_action(action_id: int | str) -> Action:
    """The action with this id."""
    action: Action
    if isinstance(action_id, str):
        action = _NamedAction(str.__str__(action_id))
    else:
        action = _NumberedAction(action_id)
    action.id = action_id
    return action
