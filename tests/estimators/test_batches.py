"""Batch calls reach Python code as batches, and agree with single calls."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

import oraclecb as ocb
from tests.estimators.parts import (
    ACTIONS,
    FORMS,
    Watched,
    WatchedOnline,
    problem,
    uniform_log,
)
from tests.helpers import assert_same_choices, refused
from tests.python_oracles import Echo

both_ways = pytest.mark.parametrize("kind", [Watched, WatchedOnline])


@both_ways
@pytest.mark.parametrize("rule", [ocb.SquareCB, ocb.FALCON])
def test_a_query_is_one_call_of_each_model(calls, rule, kind):
    learner, (vectors, _) = rule(ACTIONS, kind(), seed=0), problem(9, seed=3)
    learner.learn_log(uniform_log(32))
    twin = copy.deepcopy(learner)
    for query in learner.probabilities, learner.predict, learner.expected_losses:
        calls.clear()
        whole = query(vectors)
        assert calls == [("predict", 9)] * ACTIONS
        assert_allclose(whole, [query([row])[0] for row in vectors])
    calls.clear()
    batch = learner.choose_batch(vectors)
    assert calls == [("predict", 9)] * ACTIONS
    assert_array_equal(batch.index, [twin.choose(row).index for row in vectors])


@pytest.mark.parametrize("form", ["integers", "dicts", "frame", "sparse"])
def test_other_forms_agree_with_their_rows(form):
    learner = ocb.SquareCB(ACTIONS, Ridge())
    learner.learn_log(uniform_log(30, form))
    contexts = FORMS[form](*problem(4, seed=3))
    singles = [learner.expected_losses(contexts[row : row + 1])[0] for row in range(4)]
    assert_allclose(learner.expected_losses(contexts), singles)


@both_ways
@pytest.mark.parametrize("way", ["batch", "list", "log"])
def test_learning_a_batch_is_one_fit_an_action(calls, kind, way):
    learner, (vectors, best) = ocb.SquareCB(ACTIONS, kind(), seed=0), problem(60)
    batch = learner.choose_batch(vectors)
    if way == "log":
        learner.learn_log(uniform_log(60))
    else:
        learner.learn(batch if way == "batch" else list(batch), loss=1.0 * (batch.index != best))
    assert len(calls.sizes("learn")) == ACTIONS
    assert sum(calls.sizes("learn")) >= 0.8 * 60


def test_refits_on_a_batch_equal_those_row_by_row():
    single, batched = (ocb.SquareCB(ACTIONS, Ridge(), seed=0) for _ in range(2))
    vectors, _ = problem(40)
    batch, (losses, weights) = (
        batched.choose_batch(vectors),
        np.random.default_rng(1).random((2, 40)),
    )
    batched.learn(batch, loss=losses, weight=weights)
    for decision, loss, weight in zip(batch, losses, weights, strict=True):
        single.learn(decision, loss=loss, weight=weight)
    assert_array_equal(single.probabilities(vectors), batched.probabilities(vectors))


def test_falcon_fits_once_an_action_and_epoch(calls):
    learner, log = ocb.FALCON(ACTIONS, Watched(), gamma=1, seed=0), uniform_log(128)
    learner.learn_log(log[:16])
    calls.clear()
    learner.learn_log(log[16:])
    assert np.reshape(calls.sizes("learn"), (3, ACTIONS)).sum(axis=1).tolist() == [32, 64, 128]


def test_evaluate_fits_and_asks_by_fold(calls):
    _, best = problem(200)
    result = ocb.evaluate(np.eye(ACTIONS)[best], uniform_log(200), oracle=Watched())
    assert result.value == pytest.approx(0, abs=0.05)
    assert len(calls.sizes("learn")) <= 5 * 2 * ACTIONS
    assert len(calls.sizes("predict")) <= 5 * 4 * ACTIONS


class Batched(Echo):
    def __init__(self, spoil=lambda losses: losses):
        self.spoil, self.sizes = spoil, []

    def predict_batch(self, contexts, actions):
        self.sizes.append((len(contexts), len(actions)))
        return self.spoil(contexts)


def test_any_oracles_predict_batch_is_used_and_clipped(rng):
    contexts, mask = rng.uniform(-1, 2, (50, 3)), [True, False, True]
    batched, plain = ocb.SquareCB(3, Batched(), seed=0), ocb.SquareCB(3, Echo(), seed=0)
    assert_same_choices(*(each.choose_batch(contexts, mask=mask) for each in (batched, plain)))
    assert_array_equal(batched.expected_losses(contexts), contexts.clip(0, 1))
    assert batched.oracle.sizes == [(50, 3)] * 2


@pytest.mark.parametrize(
    ("spoil", "row"),
    [
        (np.transpose, None),
        (np.ravel, None),
        (lambda losses: losses[:-1], None),
        (lambda losses: np.where(np.arange(50)[:, None] == 7, np.nan, losses), 7),
        (lambda losses: np.where(np.arange(50)[:, None] == 49, np.inf, losses), 49),
    ],
)
def test_a_bad_batch_of_predictions_is_refused_and_changes_nothing(rng, spoil, row):
    learner, contexts = ocb.SquareCB(3, Batched(spoil), seed=0), rng.random((50, 3))
    with refused("oracle.predict_batch", row):
        learner.choose_batch(contexts)
    learner.oracle.spoil = np.asarray
    expected = ocb.SquareCB(3, Echo(), seed=0).choose_batch(contexts)
    assert_same_choices(learner.choose_batch(contexts), expected)


def test_bad_contexts_never_reach_predict_batch():
    learner = ocb.SquareCB(2, Batched())
    with refused("contexts", 1):
        learner.probabilities([[0, 1], [np.nan, 1]])
    assert learner.oracle.sizes == []
