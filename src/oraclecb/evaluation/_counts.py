"""Tells a table of counts from a sample of events whose weights make up for those left out.

A count of 300 is 300 independent events. A sampling weight of 300 is one event, and far less sure.
"""

import numpy as np

from oraclecb import _core
from oraclecb.data.log import Log

# In a sample, two events of one kind have the same outcome at least half of the time. So this many
# pairs without a repeat happen once in a thousand samples.
_ENOUGH_PAIRS = 10
# The share of the rarer outcome that may stand alone. More shows that rows have been left out.
_MOST_ALONE = 0.02


def is_table_of_counts(log: Log) -> bool:
    """A table lists both outcomes of an action in a context once, where a sample repeats some."""
    weight, outcome = log.weight, log._answers.outcome
    if type(log) is not Log or weight.strides == (0,) or len(log) < 4:
        return False
    if weight.min() == weight.max() or (weight % 1).any() or log._groups() is not None:
        return False
    is_high = outcome == outcome.max()
    if not (is_high | (outcome == outcome.min())).all():
        return False
    kinds = _core.context_digests(log._batch), log.index, log._answers.probability
    order = np.lexsort([is_high, *kinds])
    is_pair = np.all([kind[order[1:]] == kind[order[:-1]] for kind in kinds], axis=0)
    weight, is_high = weight[order].astype(np.float64), is_high[order]
    if (is_pair & (is_high[1:] == is_high[:-1])).any():
        return False
    rarer = weight * (is_high == (weight @ is_high < weight.sum() / 2))
    is_alone = ~(np.append(is_pair, False) | np.append(False, is_pair))
    has_proof = is_pair.sum() >= _ENOUGH_PAIRS or not is_alone.any()
    return bool(has_proof and rarer @ is_alone <= _MOST_ALONE * rarer.sum())
