import threading
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import oraclecb as ocb
from oraclecb.parallel import run_grid
from tests.parallel.problems import labelled


class Means:
    """A Python oracle, whose state would show if runs shared it."""

    def __init__(self):
        self.losses = np.zeros(3)

    def predict(self, context, actions):
        return self.losses

    def update(self, context, action, loss, weight):
        self.losses[action.id] += 0.1 * (loss - self.losses[action.id])


LEARNERS = {
    "class": ocb.SquareCB,
    "unseeded instance": ocb.SquareCB(3),
    "partial": partial(ocb.SquareCB, oracle=Means()),
    "instance with an oracle": ocb.SquareCB(3, Means()),
}
DATASETS = {"fixed": labelled(7), "loaded": labelled}
ONE = {"default": ocb.SquareCB}


def expected_row(learner, dataset, seed):
    bandit = ocb.SquareCB(3, Means() if learner in list(LEARNERS)[2:] else None, seed=seed)
    run = ocb.simulate(bandit, **labelled(7 if dataset == "fixed" else seed))
    cell = {"learner": learner, "dataset": dataset, "seed": seed}
    return cell | {"rounds": 200, "mean_loss": run.mean_loss, "regret": run.regret()}


def test_every_executor_gives_the_table_of_a_plain_loop(executor):
    expected = [expected_row(a, b, seed) for a in LEARNERS for b in DATASETS for seed in (5, 1)]
    assert run_grid(LEARNERS, DATASETS, [5, 1], executor=executor) == expected
    assert LEARNERS["unseeded instance"].rounds == 0


class Twice(Executor):
    def submit(self, work, *inputs):
        work(*inputs)
        future = Future()
        future.set_result(work(*inputs))
        return future


def test_running_each_task_twice_changes_nothing():
    assert run_grid(LEARNERS, DATASETS, executor=Twice()) == run_grid(LEARNERS, DATASETS)


def test_rows_keep_their_order_when_the_first_run_ends_last(threads):
    last_began = threading.Event()

    def load(seed):
        # Of three threads, two have to get through the runs between.
        if seed == 0:
            assert last_began.wait(60)
        if seed == 5:
            last_began.set()
        return labelled(seed)

    assert run_grid(ONE, {"a": load}, 6, executor=threads) == run_grid(ONE, {"a": labelled}, 6)


def test_data_frames_take_the_table():
    def measure(run, learner):
        return {"late_loss": run.loss[100:].mean(), "start": run.loss[:2], "seen": learner.rounds}

    rows = run_grid(ONE, DATASETS, np.arange(2), measure=measure)
    assert {type(value) for row in rows for value in row.values()} == {str, int, float, list}
    assert pd.DataFrame(rows).to_dict("records") == pl.DataFrame(rows).to_dicts() == rows
    assert [row["seen"] for row in rows] == [200] * 4


@pytest.mark.parametrize(
    ("data", "actions"),
    [
        ({"labels": ["b", "a", "b"]}, ["a", "b"]),
        ({"labels": [0, 1], "actions": 5}, 5),
        ({"labels": [0, 1], "mask": [True, True, False]}, 3),
        ({"rewards": np.zeros((2, 4))}, 4),
    ],
)
def test_a_learner_is_built_with_the_actions_of_the_data(data, actions):
    [row] = run_grid(ONE, {"a": data}, measure=lambda _, learner: {"actions": learner.actions})
    assert row["actions"] == actions


def broken_at_one(seed):
    return labelled(seed) if seed != 1 else {"losses": [[0.0, 7.0]]}


def test_a_failure_keeps_its_type_and_names_its_run(executor):
    with pytest.raises(ValueError, match="losses") as caught:
        run_grid(ONE, {"bad": broken_at_one}, 3, executor=executor)
    note = "in the run of learner 'default' on dataset 'bad' with seed 1"
    assert caught.value.__notes__ == [note]


def test_a_failure_cancels_the_runs_that_wait():
    futures = []

    class FailsTheSecond(Executor):
        def submit(self, work, *inputs):
            futures.append(Future())
            if len(futures) == 2:
                futures[-1].set_exception(OSError("no such file"))
            return futures[-1]

    with pytest.raises(OSError, match="seed 1"):
        run_grid(ONE, {"a": labelled}, 4, executor=FailsTheSecond())
    assert [future.cancelled() for future in futures] == [True, False, True, True]


def thread_counts(*_):
    return {"engine": ocb._core.threads(), "pools": [p["num_threads"] for p in threadpool_info()]}


def test_a_run_takes_one_core_and_restores_the_settings(executor, set_threads):
    set_threads(4)
    with threadpool_limits(2):
        before = thread_counts()
        rows = run_grid(ONE, DATASETS, 3, executor=executor, measure=thread_counts)
        assert thread_counts() == before
    assert {count for row in rows for count in (row["engine"], *row["pools"])} == {1}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"learners": [ocb.SquareCB]}, TypeError, "learners must be a dict"),
        ({"learners": {"a": "SquareCB"}}, TypeError, r"learners\['a'\]"),
        ({"datasets": labelled(0)}, TypeError, r"datasets\['contexts'\]"),
        ({"datasets": {"a": lambda seed: (1, 2)}}, TypeError, "not tuple"),
        ({"datasets": {"a": {}}}, TypeError, "one of labels"),
        ({"seeds": None}, TypeError, "seeds"),
        ({"seeds": [None]}, TypeError, "a seed"),
        ({"seeds": [1, 1]}, ValueError, "must differ"),
        ({"executor": 2}, TypeError, "executor"),
        ({"executor": Executor}, TypeError, "executor"),
        ({"measure": "loss"}, TypeError, "measure must be a function"),
        ({"measure": lambda *_: 1.0}, TypeError, "dict of columns"),
        ({"measure": lambda *_: {"seed": 1}}, ValueError, "already has"),
    ],
)
def test_bad_arguments_are_refused(change, error, message):
    with pytest.raises(error, match=message):
        run_grid(**{"learners": ONE, "datasets": DATASETS} | change)
