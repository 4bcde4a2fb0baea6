import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oraclecb as ocb
from tests.helpers import linear_problem, random_mask, refused, spoiled
from tests.logs.inputs import logged

COLUMNS = {"action": [0, 2, 1], "probability": [0.5, 0.25, 1], "loss": [0, 1, 0.5], "weight": 1}


def test_arrays_come_back():
    log = ocb.Log(np.eye(3), **COLUMNS)
    assert (len(log), log.actions, log.bounds, log.reward, log.mask) == (3, 3, (0, 1), None, None)
    for name, column in COLUMNS.items():
        assert_array_equal(getattr(log, name), column)


def test_a_frame_and_its_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"age": [1, None, 3], "item": list("bab"), "click": [0, 1, 0]})
    log = ocb.Log(frame[["age"]], frame["item"], reward=frame["click"])
    assert (list(log.actions), log.index.tolist(), log.probability) == (["a", "b"], [1, 0, 1], None)
    assert log[[2, 1]].action.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("loss", "bounds"), [([-1, 0], (-1, 0)), ([2, 7], (2, 7)), ([3, 3], (0, 3))]
)
def test_default_bounds(loss, bounds):
    assert ocb.Log(None, [0, 1], loss=loss).bounds == bounds


def test_from_a_run_and_from_decisions(rng):
    (contexts, _, losses), mask = linear_problem(rng, 30), random_mask(rng, 30, 4)
    bandit = ocb.SquareCB(list("abcd"), seed=0)
    run = ocb.simulate(bandit, contexts, losses=losses, mask=mask)
    batch = bandit.choose_batch(contexts, mask=mask)
    for source, log in (
        (run, ocb.Log.from_run(run)),
        (batch, ocb.Log.from_decisions(batch, loss=run.loss)),
        (batch, ocb.Log.from_decisions(list(batch), loss=run.loss)),
    ):
        for name in "action", "index", "probability":
            assert_array_equal(getattr(log, name), getattr(source, name))
        assert_array_equal(log.loss, run.loss)
        assert_array_equal(log.mask, mask)
        assert_array_equal(log.contexts, contexts)


@pytest.mark.parametrize("rows", [slice(3, 9), slice(None, None, -2), [5, 1, 5], np.arange(12) > 6])
def test_subscripts(rng, rows):
    log, _ = logged(rng, 12, weight=np.arange(12), mask=np.ones((12, 4), bool))
    part = pickle.loads(pickle.dumps(log[rows]))
    for name in "contexts", "action", "probability", "loss", "weight", "mask":
        assert_array_equal(getattr(part, name), getattr(log, name)[rows])


def test_each_event_may_have_its_own_actions():
    offered = [["a", "b"], ["c", "a", 7], ["a", "b"]]
    log = ocb.Log(None, ["b", 7, "a"], offered=offered, probability=0.5, reward=[1, 0, 0])
    assert (log.actions, log.index.tolist(), log.action.tolist()) == (
        None,
        [1, 2, 0],
        ["b", 7, "a"],
    )
    assert list(log[1:].actions_at(0)) == offered[1]
    policy = [[0, 1, 0], [1, 0, 0], [0.5, 0.5, 0]]
    assert ocb.evaluate(policy, log, method="ips").value == pytest.approx(2 / 3)
    with refused("policy", 2):
        ocb.evaluate([[1, 0, 0], [0, 0, 1], [0, 0, 1]], log)
    with refused("action", 1):
        ocb.Log(None, ["a", "b", "a"], offered=offered, loss=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("action", value) for value in (-1, 3, 0.5, np.nan)),
        *(("probability", value) for value in (0, 1.5, np.nan)),
        *(("loss", value) for value in (2, np.inf, np.nan)),
        *(("weight", value) for value in (-1, np.nan)),
    ],
)
def test_a_bad_entry_is_named(name, value):
    column = spoiled(np.broadcast_to(COLUMNS[name], 3), 1, value)
    with refused(name, 1):
        ocb.Log(None, actions=3, bounds=(0, 1), **COLUMNS | {name: column})


def test_columns_must_fit_together():
    with refused("contexts"):
        ocb.Log(np.eye(2), **COLUMNS)
    with refused("probability"):
        ocb.Log(None, **COLUMNS | {"probability": [0.5, 0.5]})
    with refused("action", 1):
        ocb.Log(None, mask=[True, True, False], **COLUMNS)
    with refused("reward", error=TypeError):
        ocb.Log(None, reward=1, **COLUMNS)
