"""What a round costs on top of a Python oracle's or a scikit-learn estimator's own time.

A real estimator's calls take hundreds of microseconds and vary by more than the target, so the
difference is taken over models that do nothing. SGDRegressor's rows give the proportion.
"""

import time

import numpy as np
import pytest
from ratios import Report, verdict
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import SGDRegressor

import oraclecb as ocb

TARGET = 2e-6
REPORT = Report(
    "A round over an oracle in Python (ns; target under 2,000 on top)",
    ("alone", "in SquareCB", "on top", ""),
)
HALF = np.array([0.5])
each_count = pytest.mark.parametrize("actions", [2, 10])


class IdleOracle:
    def __init__(self, actions):
        self.losses = np.full(actions, 0.5)

    def predict(self, context, actions):
        return self.losses

    def update(self, context, action, loss, weight):
        pass


class IdleRegressor(RegressorMixin, BaseEstimator):
    def fit(self, inputs, targets):
        return self

    partial_fit = fit

    def predict(self, inputs):
        return HALF


def least_seconds(*works):
    """Each one's best time. They take turns, so that a busy spell slows all alike."""
    best = [np.inf] * len(works)
    for _ in range(30):
        for at, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[at] = min(best[at], time.perf_counter() - start)
    return best


def compare(record, label, learner, contexts, alone, judged=True):
    def in_learner():
        for context in contexts:
            learner.learn(learner.choose(context), loss=0.5)

    before = learner.rounds
    own, whole = (seconds / len(contexts) for seconds in least_seconds(alone, in_learner))
    assert learner.rounds == before + 30 * len(contexts)
    cells = (f"{seconds * 1e9:,.0f}" for seconds in (own, whole, whole - own))
    record(REPORT, label, *cells, verdict(whole - own < TARGET) if judged else "")


@each_count
def test_python_oracle(record, actions):
    oracle, contexts = IdleOracle(actions), list(np.random.default_rng(0).random((1000, 16)))

    def alone():
        for context in contexts:
            oracle.predict(context, actions)
            oracle.update(context, 0, 0.5, 1.0)

    learner = ocb.SquareCB(actions, oracle, seed=0)
    compare(record, f"Python oracle, {actions} actions", learner, contexts, alone)


@each_count
@pytest.mark.parametrize(("kind", "rounds"), [(IdleRegressor, 1000), (SGDRegressor, 2)])
def test_estimator(record, kind, rounds, actions):
    contexts = np.random.default_rng(0).random((rounds, 16))
    learner = ocb.SquareCB(actions, kind(), seed=0)
    learner.learn_log(
        ocb.Log(contexts[[0] * actions], np.arange(actions), loss=np.full(actions, 0.5))
    )
    models, rows = list(learner.oracle.models.values()), list(contexts[:, None])
    assert len(models) == actions

    def alone():
        for row in rows:
            for model in models:
                model.predict(row)
            model.partial_fit(row, HALF)

    label = f"{kind.__name__}, {actions} actions"
    compare(record, label, learner, list(contexts), alone, judged=kind is IdleRegressor)
