"""Ridge on wide rows, such as embeddings: its native loop, and warm starts against NumPy.

NumPy picks its own instruction set. To hold it to AVX2 as well, set OPENBLAS_CORETYPE=Haswell.
"""

import functools
import timeit

import numpy as np
import pytest
from problems import clusters, uniform_log
from ratios import OURS, Comparison, Report

import oraclecb as ocb

ACTIONS = 8
SIMULATE = Report("simulate on wide rows, Ridge (ns a round)", ("standardised", "raw"))
# By the value of `standardize`.
WARM_STARTS = {
    True: Comparison("learn_log on wide rows, Ridge", {"NumPy": 1}, "event"),
    False: Comparison("learn_log on wide rows, Ridge without standardising", {"NumPy": 1}, "event"),
}
each_log = pytest.mark.parametrize(
    ("rows", "features"), [(10_000, 300), (10_000, 384), (10_000, 768), (50_000, 384)]
)


@functools.lru_cache(1)
def problem_of(rows, features):
    return clusters(f"{rows:,} x {features}", rows, features, ACTIONS, seed=1)


def normal_equations(contexts, played, losses):
    """Each action's ridge weights, from raw features and with no intercept."""
    weights = []
    for action in range(ACTIONS):
        own = played == action
        rows = contexts[own]
        weights.append(np.linalg.solve(rows.T @ rows + np.eye(rows.shape[1]), losses[own] @ rows))
    return weights


@pytest.mark.parametrize("features", [128, 384, 768])
def test_simulate(record, features):
    problem = problem_of(5000, features)

    def play(standardize):
        learner = ocb.SquareCB(ACTIONS, ocb.oracles.Ridge(standardize=standardize), seed=0)
        run = ocb.simulate(learner, problem.contexts, labels=problem.labels)
        problem.check_learned(run.mean_loss)

    seconds = (
        min(timeit.repeat(functools.partial(play, each), number=1, repeat=3))
        for each in (True, False)
    )
    record(SIMULATE, f"{features} features", *(f"{1e9 * s / len(problem):,.0f}" for s in seconds))


@pytest.mark.parametrize("side", ["standardised", "raw", "NumPy"])
@each_log
def test_learn_log(measure, rows, features, side):
    problem = problem_of(rows, features)
    log = uniform_log(problem)
    if side == "NumPy":
        losses = 1.0 * (log.action != problem.labels)
        work = functools.partial(normal_equations, problem.contexts, log.action, losses)
        measure(list(WARM_STARTS.values()), problem.name, side, work, units=rows, rounds=3)
        return

    def warm_start():
        learner = ocb.SquareCB(ACTIONS, ocb.oracles.Ridge(standardize=side != "raw"))
        learner.learn_log(log)
        return learner

    table = WARM_STARTS[side != "raw"]
    learner, _ = measure([table], problem.name, OURS, warm_start, units=rows, rounds=3)
    problem.check_learned(np.mean(learner.predict(problem.contexts) != problem.labels))
