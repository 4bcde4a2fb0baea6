"""Feature values of any supported type as the few types that JSON has."""

import math
import numbers
from collections.abc import Mapping, Set
from datetime import UTC, date, datetime, time, timedelta
from enum import Enum
from typing import Any

import numpy as np


def basic_value(value: Any, longest: float = math.inf) -> Any:
    """One step towards None, a bool, a number, a string, a list or a dict."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        span = value - np.datetime64(0, "s") if isinstance(value, np.datetime64) else value
        return float(span / np.timedelta64(1, "s"))
    if isinstance(value, np.ndarray):
        if value.size > longest:
            raise ValueError(f"passes the limit of {longest:,} features")
        return (
            value[()]
            if value.ndim == 0
            else list(value)
            if value.dtype.kind in "mM"
            else value.tolist()
        )
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, numbers.Real | np.bool_) or type(value).__name__ == "Decimal":
        return float(value)
    if isinstance(value, date | time | timedelta):
        return _seconds(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        # A set has no order, so even numbers in it are tags.
        return sorted(map(str, value))
    if type(value).__name__ == "UUID":
        return str(value)
    raise TypeError(
        f"is {type(value).__name__}; a feature is a number, a string, a boolean, a time, None, "
        "or a list or dict of those"
    )


def _seconds(value: date | time | timedelta) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    # Read as UTC, so that the machine's time zone does not matter.
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def plain(value: Any) -> Any:
    """Checked features as JSON's types, which encode to the same numbers."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, dict):
        return {
            plain(name) if isinstance(name, str) else str(int(name)): plain(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(basic_value(value))
