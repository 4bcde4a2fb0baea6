"""Copies, files and failures of learners over estimators."""

import copy
import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import ExtraTreeRegressor

import oraclecb as ocb
from tests.estimators.parts import (
    ACTIONS,
    Broken,
    Watched,
    WatchedOnline,
    accuracy,
    problem,
    trained,
    uniform_log,
)
from tests.helpers import assert_same_choices, output_of, refused


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        (ocb.SquareCB, SGDRegressor()),
        (ocb.SquareCB, ExtraTreeRegressor()),
        (ocb.FALCON, ExtraTreeRegressor()),
        (ocb.ILOVETOCONBANDITS, ExtraTreeRegressor()),
    ],
)
def test_copies_continue_alike_and_save_points_to_pickle(kind, estimator, tmp_path):
    learner, (vectors, best) = trained(kind(ACTIONS, estimator, seed=0), 11), problem(10, seed=3)
    twins = copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))
    expected = ocb.simulate(learner, vectors, labels=best)
    for twin in twins:
        assert_same_choices(ocb.simulate(twin, vectors, labels=best), expected)
    with pytest.raises(TypeError, match=r"holds no code.*pickle"):
        learner.save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_a_fitted_estimator_starts_afresh_and_keeps_its_fit():
    vectors, best = problem(20)
    given = Ridge().fit(vectors, best)
    before, learner = given.coef_.copy(), ocb.SquareCB(ACTIONS, given, seed=0)
    assert_array_equal(learner.expected_losses(vectors), 0.5)
    trained(learner, 10)
    assert_array_equal(given.coef_, before)


@pytest.mark.parametrize("kind", [Watched, WatchedOnline])
@pytest.mark.parametrize("rule", [ocb.SquareCB, ocb.FALCON])
@pytest.mark.parametrize("method", ["predict", "learn"])
def test_a_failed_call_can_be_repeated(calls, rule, kind, method):
    # The eighth outcome ends an epoch under both rules.
    steady, failing = (rule(1, kind(), seed=0) for _ in range(2))
    vectors, _ = problem(8)
    for learner in steady, failing:
        ocb.simulate(learner, vectors[:6], losses=np.linspace(0, 1, 6)[:, None])
        last = learner.choose(vectors[7])
        learner.learn(learner.choose(vectors[6]), loss=0.5)
    calls.failing = method
    with pytest.raises(Broken, match=method):
        failing.learn(last, loss=1.0) if method == "learn" else failing.choose(vectors[0])
    assert failing.rounds == 7
    calls.failing = None
    for learner in steady, failing:
        learner.learn(last, loss=1.0)
    assert_array_equal(failing.expected_losses(vectors), steady.expected_losses(vectors))


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        *product([ocb.SquareCB, ocb.FALCON], [Watched, WatchedOnline]),
        (ocb.ILOVETOCONBANDITS, Watched),
    ],
)
def test_it_goes_on_after_a_failed_batch(calls, rule, kind):
    learner = rule(ACTIONS, kind(), seed=0)
    calls.failing = "learn"
    with pytest.raises(Broken):
        learner.learn_log(uniform_log(20))
    calls.failing = None
    learner.learn_log(uniform_log(64))
    assert accuracy(learner) >= 0.9


@pytest.mark.parametrize("rule", [ocb.SquareCB, ocb.FALCON])
@pytest.mark.parametrize("odd", [np.eye(3), [{"a": 1}]], ids=["wider", "named"])
def test_actions_of_another_form_are_refused_before_they_are_kept(rule, odd):
    learner = rule(np.eye(ACTIONS), Ridge(), gamma=1, seed=0)
    early = learner.choose([0.0, 0.0], odd)
    trained(learner, 2)
    with refused("actions"):
        learner.choose([0.0, 0.0], odd)
    with refused("actions"):
        learner.learn(early, loss=0)
    assert trained(learner, 14).rounds == 16


def test_a_batch_that_an_online_model_refuses_does_not_block_later_ones():
    learner = ocb.SquareCB(1, MultinomialNB())
    with pytest.raises(ValueError, match="Negative"):
        learner.learn(learner.choose_batch([[1.0, 0], [-1.0, 0]]), loss=1)
    learner.learn(learner.choose_batch(np.eye(2)), loss=[0, 1])
    assert_allclose(learner.expected_losses(np.eye(2)), [[1 / 3], [2 / 3]])


def test_a_wrong_setting_is_not_taken_for_scarce_data():
    with pytest.raises(ValueError, match="alpha"):
        trained(ocb.SquareCB(ACTIONS, Ridge(alpha=-1), seed=0), 20)


def test_scikit_learn_loads_only_on_use():
    assert output_of("-c", "import sys, oraclecb; print('sklearn' in sys.modules)") == "False\n"
