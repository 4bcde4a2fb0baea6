"""Tells a table of counts from a sample of events whose weights make up for those left out.

A count of 300 is 300 independent events. A sampling weight of 300 is one event, and far less sure.
"""

import math

import numpy as np

from oraclecb import _core
from oraclecb.data.log import Log

# In nats: how unlikely a sample must be to look so like a table.
_PROOF = 7


def is_table_of_counts(log: Log) -> bool:
    """A table lists each outcome of a context and an action once, where a sample repeats some."""
    weight = log.weight
    if type(log) is not Log or weight.strides == (0,) or len(log) < 4:
        return False
    if weight.min() == weight.max() or (weight % 1).any() or log._groups() is not None:
        return False
    outcomes, outcome = np.unique(log._answers.outcome, return_inverse=True)
    rows = np.stack([_core.context_digests(log._batch).view(np.int64), log.index.astype(np.int64)])
    rows = np.vstack([rows, log._answers.probability.astype(np.float64).view(np.int64), outcome])
    same = np.diff(rows[:, np.lexsort(rows[::-1])]) == 0
    pairs = int(same[:-1].all(axis=0).sum())
    if same.all(axis=0).any() or pairs == 0:
        return False
    # In a sample, two events of one kind would have the same outcome once in so many, or oftener.
    evidence = -pairs * math.log1p(-1 / len(outcomes))
    return evidence > _PROOF or (len(outcomes) == 2 and 2 * pairs == len(log))
