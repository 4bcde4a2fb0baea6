"""Batches: on two threads against one, from two callers, and on wide rows beside NumPy.

With ORACLECB_SIMD=avx2, set OPENBLAS_CORETYPE=Haswell too, or NumPy keeps its wider vectors.
"""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import clusters
from ratios import OURS, Comparison

import oraclecb as ocb

needs_two_cores = pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")

THREADS = Comparison("Batches on two threads", {"one thread": 1.7}, "row")
EVALUATE = Comparison("evaluate on two threads", {"one thread": 1.7}, "event")
CALLERS = Comparison("Two threads that choose on one learner", {"one caller": 1.7}, "row")
WIDE = {
    call: Comparison(f"{call} on wide rows", {"matrix product": 0.67}, "row")
    for call in ("choose_batch", "predict")
}
ROWS = {"Auto": 20_000, "Ridge": 200_000, "SGD": 200_000}
SIDES = [(OURS, 2), ("one thread", 1)]


@functools.cache
def problem_of(rows, features=24, actions=8):
    return clusters("clusters", rows, features, actions, seed=1)


@functools.cache
def trained(oracle, features=24, actions=8, rounds=10_000):
    problem = problem_of(rounds, features, actions)
    learner = ocb.SquareCB(actions, getattr(ocb.oracles, oracle)(), seed=0)
    ocb.simulate(learner, problem.contexts, labels=problem.labels)
    return learner


@needs_two_cores
@pytest.mark.parametrize(("side", "threads"), SIDES)
@pytest.mark.parametrize("call", ["choose_batch", "probabilities", "predict"])
@pytest.mark.parametrize("oracle", ROWS)
def test_threads(measure, oracle, call, side, threads):
    """Each batch follows an outcome, so its time includes that of copying the model."""
    learner, contexts = trained(oracle), problem_of(ROWS[oracle]).contexts
    ocb.set_threads(threads)

    def work():
        learner.oracle.update(contexts[0], 0, 1.0)
        getattr(learner, call)(contexts)

    measure([THREADS], f"{oracle}, {call}", side, work, units=len(contexts), rounds=31)


@needs_two_cores
@pytest.mark.parametrize(("side", "threads"), SIDES)
@pytest.mark.parametrize("method", ["ips", "dr"])
@pytest.mark.parametrize("oracle", ROWS)
def test_evaluate(measure, oracle, method, side, threads):
    problem = problem_of(3 * ROWS[oracle] // 2)
    played = np.random.default_rng(0).integers(problem.actions, size=len(problem))
    reward = played == problem.labels
    log = ocb.Log(problem.contexts, played, probability=1 / problem.actions, reward=reward)
    work = functools.partial(ocb.evaluate, trained(oracle), log, method=method)
    ocb.set_threads(threads)
    measure([EVALUATE], f"{oracle}, {method}", side, work, units=len(log), rounds=3)


@needs_two_cores
@pytest.mark.parametrize(("side", "callers"), [(OURS, 2), ("one caller", 1)])
@pytest.mark.parametrize(
    ("oracle", "rows"), [("Auto", 250), ("Auto", 5000), ("Ridge", 5000), ("SGD", 50_000)]
)
def test_callers(measure, oracle, rows, side, callers):
    learner, contexts = trained(oracle), problem_of(ROWS[oracle]).contexts[:rows]
    batches = 2 * ROWS[oracle] // rows

    def choose(_):
        for _ in range(batches // callers):
            learner.choose_batch(contexts)

    with ThreadPoolExecutor(callers) as pool:
        measure(
            [CALLERS],
            f"{oracle}, batches of {rows:,}",
            side,
            lambda: list(pool.map(choose, range(callers))),
            units=batches * rows,
            rounds=5,
        )


@pytest.mark.parametrize("side", [OURS, "matrix product"])
@pytest.mark.parametrize("call", WIDE)
@pytest.mark.parametrize(("features", "actions"), [(384, 8), (768, 8), (384, 77), (768, 77)])
@pytest.mark.parametrize(("oracle", "dtype"), [("Ridge", np.float64), ("SGD", np.float32)])
def test_wide_rows(measure, oracle, dtype, features, actions, call, side):
    """Both sides get the contexts in the precision of the model."""
    contexts = problem_of(10_000, features, actions).contexts.astype(dtype)
    if side == OURS:
        work = functools.partial(getattr(trained(oracle, features, actions, 500), call), contexts)
    else:
        work = functools.partial(np.matmul, contexts, np.ones((features, actions), dtype))
    case = f"{oracle}, {features} features, {actions} actions"
    measure([WIDE[call]], case, side, work, units=len(contexts), rounds=7)
