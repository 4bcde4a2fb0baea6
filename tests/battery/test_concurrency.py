"""Threads share a learner and lose no update; forked workers neither hang nor explore in step."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.battery.cases import each_case
from tests.helpers import PATIENCE, assert_distributions, forks, in_a_fork

pytestmark = forks


@each_case
def test_four_threads_lose_no_update(case):
    learner, start = case.new(), threading.Barrier(4)

    def work(seed):
        contexts, losses = case.problem(100, seed=seed)
        ids = []
        start.wait(PATIENCE)
        for _ in range(5):
            for context, row in zip(contexts, losses, strict=True):
                decision = learner.choose(context)
                learner.learn(decision, loss=row[decision.index])
                ids.append(decision.id)
            batch = learner.choose_batch(contexts)
            learner.learn(batch, loss=losses[np.arange(100), batch.index])
            assert_distributions(batch.probabilities)
            ids.extend(batch.id)
            case.play(learner, 200)
        return ids

    with ThreadPoolExecutor(4) as pool:
        ids = np.concatenate(list(pool.map(work, range(4))))
    assert learner.rounds == 4 * 5 * 400
    assert len(set(ids)) == len(ids)


@each_case
@pytest.mark.parametrize(("seed", "streams"), [(0, 1), (None, 3)])
def test_forked_workers_draw_apart_unless_seeded(case, seed, streams):
    learner, (contexts, _) = case.new(seed=seed), case.problem(200)
    learner.choose(contexts[0])

    def draw():
        decisions = learner.choose_batch(contexts)
        return decisions.index.tobytes(), decisions.id[0]

    draws, ids = zip(in_a_fork(draw), in_a_fork(draw), draw(), strict=True)
    assert len(set(draws)) == streams
    assert len(set(ids)) == 3


@each_case
def test_a_fork_while_another_thread_is_learning(case):
    learner, stop = case.trained(), threading.Event()

    def keep_busy():
        while not stop.is_set():
            case.play(learner, 5000)

    def learn_more():
        before = learner.rounds
        case.play(learner, 40)
        return learner.rounds - before

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            learned = [in_a_fork(learn_more) for _ in range(3)]
        finally:
            stop.set()
        busy.result()
    assert learned == [40] * 3
