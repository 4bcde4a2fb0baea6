"""Recent rounds, kept because neither coba nor river reports an outcome with its round."""

from collections import deque
from typing import Any, TypeAlias

import numpy as np

from oraclecb._core import Decision
from oraclecb.adapters._offers import Offer

# The library's context, the offer, and the decision and its action if one was drawn.
Round: TypeAlias = tuple[Any, Offer, Decision | None, Any]

# In replay most rounds are never answered, so the oldest have to go.
MOST_PENDING = 1024


class PendingRounds(deque[Round]):
    """The latest unanswered rounds, newest first."""

    def __init__(self, rounds: Any = (), maxlen: int = MOST_PENDING) -> None:
        super().__init__(rounds, maxlen)

    def take(self, context: Any, action: Any) -> tuple[Offer | None, Decision | None]:
        """Remove the round that an outcome answers. Its decision comes only if it drew `action`."""
        offering = None
        for age, (asked, offer, decision, drawn) in enumerate(self):
            if not _equal(asked, context):
                continue
            if decision is not None and drawn == action:
                del self[age]
                return offer, decision
            if offering is None and action in offer.given:
                offering = age, offer
                if decision is None:
                    break
        if offering is None:
            return None, None
        del self[offering[0]]
        return offering[1], None


def _equal(first: Any, second: Any) -> bool:
    try:
        return first is second or bool(first == second)
    except ValueError:
        # Arrays, alone or in a dict, do not compare to one truth value.
        if isinstance(first, dict) and isinstance(second, dict):
            return first.keys() == second.keys() and all(_equal(first[k], second[k]) for k in first)
        return np.array_equal(first, second)
