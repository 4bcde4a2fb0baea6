"""What only a cluster does: futures, delayed objects, shared inputs and lost workers."""

import os
from functools import partial

import pytest

import oraclecb as ocb
from oraclecb.parallel import evaluate, run_grid
from tests.parallel.problems import assert_same_estimate, events, labelled, log_of, trained

dask = pytest.importorskip("dask")

LEARNERS = {"SquareCB": ocb.SquareCB, "LinUCB": ocb.LinUCB(3)}
COLUMNS = events()
CUTS = [slice(start, start + 50) for start in range(0, 300, 50)]
LOADERS = [partial(log_of, COLUMNS, rows) for rows in CUTS]


def assert_whole(parts, executor=None):
    got = evaluate(trained(), parts, executor=executor, method="snips")
    assert_same_estimate(got, ocb.evaluate(trained(), log_of(COLUMNS), method="snips"))


def test_futures_are_summed_on_their_own_cluster(client, threads):
    futures = [client.submit(load, pure=False) for load in LOADERS]
    assert_whole(futures)
    assert [future.status for future in futures] == ["finished"] * 6
    with pytest.raises(TypeError, match="their own client"):
        assert_whole(futures, threads)


@pytest.mark.parametrize("executor", ["here", "threads", "dask_executor"], indirect=True)
def test_delayed_parts_work_with_or_without_a_cluster(executor):
    assert_whole([dask.delayed(load)() for load in LOADERS], executor)


def test_data_sets_may_be_futures_or_delayed(client):
    datasets = {"future": client.submit(labelled, 0), "delayed": dask.delayed(labelled)(1)}
    expected = run_grid(LEARNERS, {"future": labelled(0), "delayed": labelled(1)}, 2)
    assert run_grid(LEARNERS, datasets, 2, executor=client) == expected


class Counted(dict):
    """A data set that counts how often it leaves this process."""

    sent = 0

    def __reduce__(self):
        self.sent += 1
        return dict, (dict(self),)


def test_more_runs_do_not_send_a_data_set_more_often(client):
    few, many = Counted(labelled(0)), Counted(labelled(0))
    run_grid(LEARNERS, {"a": few}, 1, executor=client)
    run_grid(LEARNERS, {"a": many}, 6, executor=client)
    assert 0 < few.sent == many.sent


def after_one_death(marker, work, *arguments):
    """Kills the first worker that runs it."""
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return work(*arguments)
    os.kill(os.getpid(), 9)


def test_a_grid_survives_a_killed_worker(client, tmp_path):
    marker = tmp_path / "killed"
    datasets = {"sent": labelled(0), "fatal": partial(after_one_death, marker, labelled)}
    got = run_grid(LEARNERS, datasets, 4, executor=client)
    assert marker.exists()
    assert got == run_grid(LEARNERS, datasets | {"fatal": labelled}, 4)


def test_an_evaluation_survives_a_killed_worker(client, tmp_path):
    marker = tmp_path / "killed"
    parts = [*(load() for load in LOADERS[:-1]), partial(after_one_death, marker, LOADERS[-1])]
    assert_whole(parts, client)
    assert marker.exists()
    # Let the replacements arrive, so that the cluster does not close on a worker that is starting.
    client.wait_for_workers(2, timeout=60)
