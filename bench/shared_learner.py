"""Rounds a second from threads that share a learner: python bench/shared_learner.py

Run it with and without the GIL. Each figure is the best of five short runs.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import oraclecb as ocb

ACTIONS, FEATURES, BATCH, SECONDS = 10, 20, 5000, 0.15
RNG = np.random.default_rng(0)
VECTORS, LOSSES = RNG.normal(size=(BATCH, FEATURES)), RNG.random((BATCH, ACTIONS))


def rounds(learner, contexts):
    for context in contexts[:200]:
        learner.learn(learner.choose(context), loss=0.5)
    return 200


def choices(learner, contexts):
    for context in contexts[:200]:
        learner.choose(context)
    return 200


def batches(learner, contexts):
    return len(learner.choose_batch(contexts))


def trained(oracle):
    learner = ocb.SquareCB(ACTIONS, oracle(), seed=0)
    ocb.simulate(learner, VECTORS, losses=LOSSES)
    return learner


def rate(work, learners):
    """With one thread for each of the learners."""
    start = threading.Barrier(len(learners))

    def run(learner):
        contexts, done = VECTORS.copy(), 0
        start.wait()
        began = time.perf_counter()
        while time.perf_counter() < began + SECONDS:
            done += work(learner, contexts)
        return done, began, time.perf_counter()

    with ThreadPoolExecutor(len(learners)) as pool:
        done, began, ended = zip(*pool.map(run, learners), strict=True)
    return sum(done) / (max(ended) - min(began))


def main():
    # Or else one caller's batch would use both cores already.
    ocb.set_threads(1)
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    print(f"Python {sys.version.split()[0]}, GIL: {has_gil}")
    print("| Call | Oracle | One thread | Two threads, one learner | Two threads, two learners |")
    print("|---|---|--:|--:|--:|")
    calls = {"`choose`, `learn`": rounds, "`choose`": choices, "`choose_batch`": batches}
    for name, work in calls.items():
        for oracle in ocb.oracles.Auto, ocb.oracles.SGD:
            first, second = trained(oracle), trained(oracle)
            teams = [first], [first, first], [first, second]
            alone, *others = (max(rate(work, team) for _ in range(5)) for team in teams)
            ratios = " | ".join(f"{each / alone:.2f}x" for each in others)
            print(f"| {name} | `{oracle.__name__}` | {alone:,.0f} | {ratios} |")


if __name__ == "__main__":
    main()
