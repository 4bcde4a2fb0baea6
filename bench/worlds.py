"""Generated problems for the learners over regression. Each call draws a new random world."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from problems import load

import oraclecb as ocb

ROUNDS = 10_000
# The round of an abrupt change, and the rounds after it: the latter half of those is judged.
CHANGE, AFTER = 5000, 2000


@dataclass(frozen=True, eq=False)
class World:
    contexts: np.ndarray  # (rounds, features); there may be no features
    rewards: np.ndarray  # (rounds, actions)
    means: np.ndarray  # the expectations of the rewards
    bounds: tuple[float, float] = (0.0, 1.0)
    judged_from: int = 0

    def play(self, build: Callable[..., ocb.Learner], seed: int) -> float:
        """The regret of a new learner, as a share of uniform play's."""
        learner = build(self.means.shape[1], seed=seed, bounds=self.bounds)
        contexts = self.contexts if self.contexts.size else None
        run = ocb.simulate(learner, contexts, rewards=self.rewards, means=self.means)
        return self._share(sum(self.bounds) - run.expected_loss)

    def judge(self, actions: np.ndarray) -> float:
        """The regret of playing these actions, as a share of uniform play's."""
        return self._share(self.means[np.arange(len(actions)), actions])

    def divided(self, divisor: float) -> Self:
        """Smaller outcomes within the same bounds."""
        return replace(self, rewards=self.rewards / divisor, means=self.means / divisor)

    def changed(self, rng: np.random.Generator) -> Self:
        """The actions trade places at round `CHANGE`, and none keeps its own."""
        shift = rng.integers(1, self.means.shape[1])
        rewards, means = (
            np.vstack([each[:CHANGE], np.roll(each[CHANGE : CHANGE + AFTER], shift, axis=1)])
            for each in (self.rewards, self.means)
        )
        return World(self.contexts[: len(means)], rewards, means, self.bounds, CHANGE + AFTER // 2)

    def since_change(self) -> Self:
        """What a learner that starts at the change would meet. The same rounds are judged."""
        arrays = (each[CHANGE:] for each in (self.contexts, self.rewards, self.means))
        return World(*arrays, self.bounds, self.judged_from - CHANGE)

    def _share(self, earned: np.ndarray) -> float:
        means = self.means[self.judged_from :]
        best = means.max(axis=1).mean()
        return float((best - earned[self.judged_from :].mean()) / (best - means.mean()))


def rare_clicks(rng: np.random.Generator) -> World:
    features, actions = rng.integers(5, 11), rng.integers(5, 21)
    contexts = rng.normal(size=(10 * ROUNDS, features))
    weights = rng.normal(scale=rng.uniform(0.2, 0.3), size=(features, actions))
    rates = rng.uniform(0.01, 0.05, actions)
    means = 1 / (1 + (1 - rates) / rates * np.exp(-contexts @ weights))
    return _bernoulli(rng, contexts, means)


def linear(rng: np.random.Generator, noise: float, useless: int = 0) -> World:
    """The means are centred on 0, which is where textbook LinUCB has its prior."""
    features, actions = rng.integers(5, 11, size=2)
    contexts = rng.normal(size=(ROUNDS, features))
    means = contexts @ rng.normal(scale=0.15 / np.sqrt(features), size=(features, actions))
    rewards = np.clip(means + rng.normal(scale=noise, size=(ROUNDS, 1)), -4, 4)
    contexts = np.hstack([contexts, rng.normal(size=(ROUNDS, useless))])
    return World(contexts, rewards, means, (-4.0, 4.0))


def no_context(rng: np.random.Generator) -> World:
    gaps = np.append(0, rng.uniform(0.02, 0.2, rng.integers(1, 20)))
    means = np.tile(rng.uniform(0.3, 0.7) - rng.permutation(gaps), (ROUNDS, 1))
    return _bernoulli(rng, np.empty((ROUNDS, 0)), means)


def classification(rng: np.random.Generator, name: str) -> World:
    """Rows of a real set, in a random order."""
    problem = load(name)
    rows = rng.permutation(len(problem))[:ROUNDS]
    rewards = np.eye(problem.actions)[problem.labels[rows]]
    return World(problem.contexts[rows], rewards, rewards)


def _bernoulli(rng: np.random.Generator, contexts: np.ndarray, means: np.ndarray) -> World:
    # A learner sees one action a round, so the actions can share a random number.
    return World(contexts, rng.random((len(means), 1)) < means, means)
