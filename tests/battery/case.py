"""What the battery needs to know about a learner, and the small problem that it plays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import oraclecb as ocb
from tests.helpers import assert_same_choices

ACTIONS = 4
# Contexts are whole numbers below this, which every dtype holds exactly.
LEVELS = 100
FEATURES = 5


def vectors(rng, rows):
    return rng.integers(LEVELS, size=(rows, FEATURES)).astype(float)


def wide_vectors(rng, rows):
    """Enough features for Auto to fold them."""
    return np.tile(vectors(rng, rows), 40)


def integers(rng, rows):
    return rng.integers(LEVELS, size=rows)


def nothing(rng, rows):
    return np.empty((rows, 0))


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable  # (action count, seed=, bounds=) -> learner
    contexts: Callable = vectors  # (rng, rows) -> array
    masks: bool = True  # if False, it must refuse them
    per_call_actions: bool = True  # if False, it must refuse any but its own, in order
    new_actions: bool = True  # if False, it must refuse ids that it was not built with
    fewest_actions: int = 1
    fixed_features: bool = False  # if True, its parts set the feature count, and no call does
    starts_uniform: bool = True
    randomised: bool = True  # if False, it draws only among ties
    long_run: int = 10**6  # rounds; fewer where each is costly
    feature_units: bool = True  # indifferent to the units of vector contexts
    outcome_units: bool = True  # indifferent to the scale of outcomes

    @property
    def has_features(self):
        return self.problem(1)[0][0].size > 1

    def new(self, actions=ACTIONS, seed=0, bounds=(0, 1)):
        return self.build(actions, seed=seed, bounds=bounds)

    def problem(self, rows, actions=ACTIONS, seed=0):
        """Contexts, and 0/1 losses in which the context hints at the best action."""
        rng = np.random.default_rng(seed)
        contexts = self.contexts(rng, rows)
        columns = contexts[:, None] if contexts.ndim == 1 else contexts
        hint = columns[:, 0] if columns.shape[1] else np.zeros(rows)
        best = hint * actions // LEVELS
        means = np.where(np.arange(actions) == best[:, None], 0.1, 0.8)
        return contexts, (rng.random(means.shape) < means).astype(float)

    def play(self, learner, rows=40, actions=ACTIONS, seed=1):
        contexts, losses = self.problem(rows, actions, seed)
        return ocb.simulate(learner, contexts, losses=losses)

    def trained(self, actions=ACTIONS, seed=0):
        learner = self.new(actions, seed)
        self.play(learner, 60, actions, seed=2)
        return learner

    def assert_same_future(self, first, second):
        """The two have the same model and the same random state. Both learn from the check."""
        assert first.rounds == second.rounds
        assert_same_choices(self.play(first), self.play(second))
