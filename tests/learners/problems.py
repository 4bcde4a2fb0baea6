"""Problems with five actions, 100 contexts and a table of policies, one of them the best."""

from dataclasses import dataclass

import numpy as np
import pytest

import oraclecb as ocb

ACTIONS, CONTEXTS = 5, 100
each_family = pytest.mark.parametrize("family", ["needle", "graded", "close"])


@dataclass
class Problem:
    cells: np.ndarray
    contexts: np.ndarray
    means: np.ndarray
    losses: np.ndarray

    @property
    def policies(self):
        return ocb.policies.Table(self.cells, ACTIONS)

    def play(self, learner, rows=slice(None)):
        outcomes = {"losses": self.losses[rows], "means": self.means[rows]}
        return ocb.simulate(learner, self.contexts[rows], **outcomes)


def problem(family="graded", rounds=300, size=1000, seed=0):
    rng = np.random.default_rng(seed)
    cells = rng.integers(ACTIONS, size=(CONTEXTS, size))
    target = rng.integers(2 if family == "close" else ACTIONS, size=CONTEXTS)
    best, rest = 0.4, 0.6
    if family == "graded":
        cells = np.where(rng.random(cells.shape) < rng.random(size), cells, target[:, None])
        best, rest = 0.3, 0.7
    elif family == "close":
        cells[:, ::2] = rng.integers(2, size=cells[:, ::2].shape)
        best, rest = 0.3, [0.45, 0.45, 0.9, 0.9, 0.9]
    cells[:, rng.integers(size)] = target
    contexts = rng.integers(CONTEXTS, size=rounds)
    means = np.where(np.arange(ACTIONS) == target[contexts, None], best, rest)
    return Problem(cells, contexts, means, (rng.random(means.shape) < means).astype(float))
