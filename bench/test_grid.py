"""Two worker processes against one, on a grid of runs that take seconds each."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from ratios import OURS, Comparison

import oraclecb as ocb

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores"),
]

GRID = Comparison("A grid on two workers", {"one worker": 1.7}, "round")
LEARNERS = {"SquareCB": ocb.SquareCB, "FastCB": ocb.FastCB}
ROUNDS, FEATURES, ACTIONS, SEEDS = 600_000, 32, 10, 2


def linear_labels(seed, rounds=ROUNDS):
    rng = np.random.default_rng(seed)
    contexts = rng.standard_normal((rounds, FEATURES), np.float32)
    scores = contexts @ rng.standard_normal((FEATURES, ACTIONS), np.float32)
    return {"contexts": contexts, "labels": scores.argmax(axis=1), "actions": ACTIONS}


@pytest.mark.parametrize(("side", "workers"), [(OURS, 2), ("one worker", 1)])
def test_grid(measure, side, workers):
    runs = len(LEARNERS) * SEEDS
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        grid = partial(ocb.parallel.run_grid, LEARNERS, seeds=SEEDS, executor=pool)
        # Starts the workers, so that their imports are not timed.
        grid({"short": partial(linear_labels, rounds=10_000)})
        work = partial(grid, {"linear": linear_labels})
        rows, _ = measure([GRID], f"{runs} runs", side, work, units=runs * ROUNDS, rounds=1)
    assert [row["rounds"] for row in rows] == [ROUNDS] * runs
    assert max(row["mean_loss"] for row in rows) < 0.5
