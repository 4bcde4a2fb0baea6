"""Generated problems for the learners over policies. Some policy is best in every context."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import oraclecb as ocb

ACTIONS = 5
LEARNERS = {
    "EpsilonGreedy": lambda policies, **options: ocb.EpsilonGreedy(None, policies, **options),
    "EXP4": ocb.EXP4,
    "PolicyElimination": ocb.PolicyElimination,
    "SoftPolicyElimination": ocb.SoftPolicyElimination,
    "ILOVETOCONBANDITS": lambda policies, **options: ocb.ILOVETOCONBANDITS(
        None, policies, **options
    ),
}


class Rounds(NamedTuple):
    contexts: np.ndarray
    losses: np.ndarray
    means: np.ndarray

    def play(self, learner: ocb.Learner) -> float:
        """Trains the learner, and returns its average regret."""
        return ocb.simulate(learner, self.contexts, losses=self.losses, means=self.means).regret()


@dataclass(frozen=True, eq=False)
class TableProblem:
    """Equally likely contexts, and losses of 0 or 1."""

    table: np.ndarray  # (contexts, policies)
    means: np.ndarray  # (contexts, actions)

    def policies(self) -> ocb.policies.Table:
        return ocb.policies.Table(self.table, ACTIONS)

    def draw(self, rng: np.random.Generator, count: int) -> Rounds:
        contexts = rng.integers(len(self.table), size=count)
        means = self.means.take(contexts, axis=0)
        # A learner sees one action a round, so the actions can share a random number.
        return Rounds(contexts, rng.random((count, 1)) < means, means)

    def chunks(self, rng: np.random.Generator, count: int, size: int = 10_000) -> Iterator[Rounds]:
        for first in range(0, count, size):
            yield self.draw(rng, min(size, count - first))


def needle(rng: np.random.Generator, contexts: int = 100, size: int = 1000) -> TableProblem:
    """Random policies, which say nothing about the one good policy among them."""
    table = rng.integers(ACTIONS, size=(contexts, size), dtype=np.uint8)
    return TableProblem(table, _favouring(table[:, rng.integers(size)], 0.4, 0.6))


def graded(rng: np.random.Generator, contexts: int = 100, size: int = 1000) -> TableProblem:
    """Copies of the best policy, each with its own share of entries drawn again."""
    table = rng.integers(ACTIONS, size=(contexts, size), dtype=np.uint8)
    best = table[:, rng.integers(size)].copy()
    shares = rng.random(size, np.float32)
    for row, action in zip(table, best, strict=True):
        row += (rng.random(size, np.float32) >= shares) * (action - row)
    return TableProblem(table, _favouring(best, 0.3, 0.7))


def close(rng: np.random.Generator, contexts: int = 100, size: int = 1000) -> TableProblem:
    """Two actions are nearly as good as each other, and half the policies keep to those."""
    table = rng.integers(ACTIONS, size=(contexts, size), dtype=np.uint8)
    table[:, : size // 2] = rng.integers(2, size=(contexts, size // 2))
    means = _favouring(table[:, 0], 0.3, 0.45)
    means[:, 2:] = 0.9
    return TableProblem(rng.permutation(table, axis=1).copy(), means)


def constant_policies(rng: np.random.Generator, gap: float) -> TableProblem:
    """One context and a policy for each action. Two are `gap` apart, and the rest are bad."""
    means = rng.permutation([0.3, 0.3 + gap, 0.9, 0.9, 0.9])
    return TableProblem(np.arange(ACTIONS, dtype=np.uint8)[None], means[None])


def linear(rng: np.random.Generator, size: int, count: int) -> tuple[ocb.policies.Linear, Rounds]:
    """Random linear policies, and rounds whose contexts of 8 features never repeat."""
    policies = ocb.policies.Linear(rng.normal(size=(size, ACTIONS, 8)))
    contexts = rng.normal(size=(count, 8))
    means = _favouring(policies[rng.integers(size)](contexts), 0.3, 0.7)
    return policies, Rounds(contexts, rng.random((count, 1)) < means, means)


def _favouring(best: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.where(np.arange(ACTIONS) == best[:, None], low, high)


FAMILIES = {"needle": needle, "graded": graded, "close": close}
