import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from oraclecb.oracles import SGD, Ridge
from tests.helpers import NOT_FINITE, assert_same_choices, linear_problem, refused
from tests.reference import linear

each_oracle = pytest.mark.parametrize("kind", [Ridge, SGD])
# With the constant, these straddle every vector width.
each_width = pytest.mark.parametrize("width", [0, 1, 2, 3, 6, 7, 8, 15, 16, 17, 33])


@pytest.mark.simd
@each_width
@pytest.mark.parametrize(
    ("kind", "settings", "tolerance"),
    [
        (Ridge, {}, 1e-10),
        (Ridge, {"penalty": 0.5, "vaw": True}, 1e-10),
        (SGD, {}, 2e-5),
        (SGD, {"learning_rate": 3}, 2e-5),
    ],
)
def test_standardised_oracles_match_the_reference(rng, kind, settings, tolerance, width):
    fast, plain = kind(**settings), getattr(linear, kind.__name__)(**settings)
    contexts = (rng.normal(size=(90, width)) + 3) * 10 ** rng.uniform(-3, 3, width)
    contexts[50, :1] *= 1e4  # a wild value
    contexts[:30, 1:2] = 7  # a column that starts out constant
    actions = range(width + 2)
    for x in contexts:
        assert_allclose(fast.predict(x, actions), plain.predict(x, actions), rtol=0, atol=tolerance)
        outcome = int(rng.integers(len(actions)) * rng.random()), rng.random(), rng.uniform(0.2, 3)
        fast.update(x, *outcome)
        plain.update(x, *outcome)


@pytest.mark.simd
@each_width
@pytest.mark.parametrize("vaw", [False, True])
def test_raw_ridge_equals_a_direct_solve(rng, width, vaw):
    contexts, queries = rng.normal(size=(60, width)), rng.normal(size=(9, width))
    losses, weights = rng.random(60), rng.uniform(0, 3, 60)
    oracle = Ridge(standardize=False, penalty=0.7, vaw=vaw)
    for x, loss, weight in zip(contexts, losses, weights, strict=True):
        oracle.update(x, "played", loss, weight)
    got = np.array([oracle.predict(x, ["played", "unplayed"]) for x in queries])
    expected = linear.ridge_solve(contexts, losses, queries, 0.7, weights, vaw)
    assert_allclose(got[:, 0], expected, rtol=0, atol=1e-12)
    assert_array_equal(got[:, 1], 0.5)


@pytest.mark.simd
@pytest.mark.parametrize("awkward", [False, True])
def test_raw_ridge_does_not_drift_in_a_million_rounds(rng, awkward):
    contexts, _, losses = linear_problem(rng, 10**6, actions=2, features=3)
    if awkward:
        contexts = contexts[:, [0, 0, 1, 2]] * [1e6, 1e6, 1e-3, 1] + [0, 0, 0, 1e3]
    bandit = ocb.SquareCB(2, Ridge(standardize=False), gamma=5, seed=0)
    run = ocb.simulate(bandit, contexts, losses=losses)
    for action, got in enumerate(bandit.expected_losses(contexts[:50]).T):
        played = run.index == action
        expected = linear.ridge_solve(contexts[played], run.loss[played], contexts[:50])
        assert_allclose(got, expected, rtol=0, atol=1e-8)


def test_vaw_keeps_its_regret_bound_against_an_adversary(rng):
    contexts = rng.normal(size=(300, 3)) * 1.03 ** np.arange(300)[:, None]
    oracle, losses, suffered = Ridge(standardize=False, vaw=True), [], 0
    for x in contexts:
        [prediction] = oracle.predict(x, 1)
        losses.append(float(prediction < 0.5))
        suffered += (prediction - losses[-1]) ** 2
        oracle.update(x, 0, losses[-1])
    features, targets = linear.with_intercept(contexts), np.array(losses) - 0.5
    gram = np.eye(4) + features.T @ features
    theta = np.linalg.solve(gram, features.T @ targets)
    regret = suffered - ((features @ theta - targets) ** 2).sum()
    assert regret <= theta @ theta + np.linalg.slogdet(gram)[1] / 4


@each_oracle
def test_extreme_features_and_weights_keep_predictions_in_range(rng, kind):
    oracle = kind()
    for x in rng.choice([0, 1e-300, 1, -1e100, 1e100], (300, 4)):
        oracle.update(x, int(rng.integers(2)), rng.random(), rng.choice([1e-300, 1, 1e15]))
        predictions = oracle.predict(x, 3)
        assert ((predictions >= 0) & (predictions <= 1)).all()


@each_oracle
def test_a_learner_trains_its_own_copy(kind):
    oracle = kind()
    oracle.update([1.0], 0, 0.25)
    before = oracle.predict([1.0], 2)
    bandit = ocb.SquareCB(2, oracle, seed=0)
    assert_array_equal(bandit.expected_losses([[1.0]])[0], before)
    bandit.learn(bandit.choose([1.0]), loss=1)
    assert_array_equal(oracle.predict([1.0], 2), before)
    assert_array_equal(bandit.oracle.predict([1.0], 2), bandit.expected_losses([[1.0]])[0])
    assert (bandit.oracle.predict([1.0], 2) != before).any()


@pytest.mark.parametrize(("width", "kind"), [(300, Ridge), (301, SGD)])
def test_the_default_is_ridge_unless_the_context_is_wide(rng, width, kind):
    contexts, _, losses = linear_problem(rng, 50, features=width)
    learners = ocb.SquareCB(4, seed=0), ocb.SquareCB(4, kind(), seed=0)
    assert_same_choices(*(ocb.simulate(each, contexts, losses=losses) for each in learners))


def test_a_model_too_large_for_memory_is_refused_with_advice():
    with pytest.raises(ValueError, match=r"GiB.*SGD"):
        ocb.SquareCB(1000, Ridge()).choose(np.zeros(100_000))


@each_oracle
@pytest.mark.parametrize(
    ("argument", "value"),
    [
        *[("loss", value) for value in (-0.1, 1.1, *NOT_FINITE)],
        *[("weight", value) for value in (-1, *NOT_FINITE)],
        *[("context", value) for value in ([1, np.nan], [1], None, 3)],
    ],
)
def test_a_bad_update_is_refused_and_changes_nothing(kind, argument, value):
    oracle, good = kind(), {"context": [1, 2], "action": 0, "loss": 0.25, "weight": 1}
    oracle.update(**good)
    before = oracle.predict([2, 1], 2)
    with refused(argument):
        oracle.update(**good | {"loss": 1, argument: value})
    assert_array_equal(oracle.predict([2, 1], 2), before)


@pytest.mark.parametrize(
    ("kind", "setting", "value", "error"),
    [
        (Ridge, "penalty", 0, ValueError),
        (Ridge, "penalty", np.nan, ValueError),
        (Ridge, "penalty", "1", TypeError),
        (Ridge, "standardize", "no", TypeError),
        (Ridge, "vaw", 1, TypeError),
        (SGD, "learning_rate", -1, ValueError),
    ],
)
def test_bad_settings_are_named(kind, setting, value, error):
    with refused(setting, error=error):
        kind(**{setting: value})
