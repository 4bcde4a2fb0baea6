"""The battery's cases again, as learners that rank and as learners over an interval."""

import copy
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.testing import assert_array_equal

import oraclecb as ocb
from tests.battery.case import ACTIONS, LEVELS, Case
from tests.battery.cases import CASES


@dataclass(frozen=True)
class Sampler:
    case: Case

    @property
    def name(self):
        return f"{type(self).__name__}-{self.case.name}"

    def contexts(self, rows, seed=0):
        return self.case.problem(rows, seed=seed)[0]

    def hints(self, batch):
        """From 0 to 1. Only vectors give one."""
        contexts = batch._batch.contexts
        return contexts[:, 0] / LEVELS if self.case.has_features else np.zeros(len(batch))

    def rewards(self, batch, seed):
        chances = self.chances(batch)
        return 1.0 * (np.random.default_rng([seed, 1]).random(chances.shape) < chances)

    def play(self, learner, rows, seed):
        batches = []
        for step in range(0, rows, 10):
            batches.append(self.decide_batch(learner, self.contexts(10, 1000 * seed + step)))
            learner.learn(batches[-1], reward=self.rewards(batches[-1], 1000 * seed + step))
        return [each._played() for batch in batches for each in batch]

    def trained(self):
        return copy.deepcopy(_trained(self))

    def assert_same_future(self, first, second):
        assert first.rounds == second.rounds
        assert_array_equal(self.play(first, 20, 1), self.play(second, 20, 1))


@cache
def _trained(sampler):
    sampler.play(learner := sampler.new(), 60, 2)
    return learner


def _only(contexts):
    return contexts[0] if isinstance(contexts, np.ndarray) else contexts


class Ranks(Sampler):
    shape, width = (3,), ACTIONS

    def new(self, seed=0, bounds=(0, 1)):
        return self.case.new(seed=seed, bounds=bounds)

    def decide(self, learner, one_row, **options):
        return learner.rank(_only(one_row), k=3, **options)

    def decide_batch(self, learner, contexts, **options):
        return learner.rank_batch(contexts, k=3, **options)

    def chances(self, batch):
        is_best = batch.indices == (ACTIONS * self.hints(batch)).astype(int)[:, None]
        return np.where(is_best, 0.5, 0.1) * [1, 0.6, 0.3]


class Numbers(Sampler):
    interval = ocb.Interval(10, 110)
    shape, width = (), len(interval.centers)

    def new(self, seed=0, bounds=(0, 1)):
        return self.case.new(self.interval, seed, bounds)

    def decide(self, learner, one_row, **options):
        return learner.choose(_only(one_row), **options)

    def decide_batch(self, learner, contexts, **options):
        return learner.choose_batch(contexts, **options)

    def chances(self, batch):
        return 0.05 + 0.5 * np.exp(-(((batch.action - 20 - 80 * self.hints(batch)) / 20) ** 2))


_BY_NAME = {case.name: case for case in CASES}
_OF_SQUARECB = "Auto-dicts Auto-sparse no-context Ridge Logistic SGD-dicts BoostedTrees estimator"
_COMMON = ["SquareCB", *(f"SquareCB-{name}" for name in _OF_SQUARECB.split())]
_OTHER_RULES = ["FastCB", "FALCON", "Softmax", "LinUCB", "ThompsonSampling", "EpsilonGreedy"]
RANKINGS = [
    Ranks(_BY_NAME[name]) for name in [*_COMMON, "SquareCB-Auto-action-features", *_OTHER_RULES]
]
INTERVALS = [Numbers(_BY_NAME[name]) for name in _COMMON]
SAMPLERS = [*RANKINGS, *INTERVALS]
