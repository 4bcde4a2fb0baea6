import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from oraclecb.oracles import SGD, Logistic, Ridge
from tests.helpers import NOT_FINITE, linear_problem, refused, regret_share
from tests.reference import linear

each_oracle = pytest.mark.parametrize("kind", [Ridge, SGD, Logistic])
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
    contexts[:30, 1:2] = contexts[0, 1:2]  # a column that starts out constant
    actions = range(width + 2)
    weights = [
        0.7,
        *rng.uniform(0.2, 3, 89),
    ]  # a heavy first outcome would be learned in two pieces
    for x, weight in zip(contexts, weights, strict=True):
        assert_allclose(fast.predict(x, actions), plain.predict(x, actions), rtol=0, atol=tolerance)
        outcome = int(rng.integers(len(actions)) * rng.random()), rng.random(), weight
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


@pytest.mark.simd
@each_width
@pytest.mark.parametrize("first", [0, 1])
def test_logistic_matches_the_reference(rng, width, first):
    fast, plain = Logistic(penalty=1.5), linear.Logistic(1.5)
    # It cannot know which end the first losses are until another one comes.
    losses = [first] * 3 + [1 - first, *rng.integers(2, size=60)]
    for count, loss in enumerate(losses, 1):
        # Heavy outcomes with no prediction between them would be interleaved.
        weight = rng.uniform(0.2, 3 if count > 4 else 1)
        x, outcome = rng.normal(3, 10, width), (int(rng.integers(3)), loss, weight)
        fast.update(x, *outcome)
        plain.update(x, *outcome)
        if count > 3:
            x = rng.normal(3, 10, width)
            assert_allclose(fast.predict(x, 4), plain.predict(x, range(4)), rtol=1e-8)
            assert_allclose(fast.uncertainty(x, 4), plain.uncertainty(x, range(4)), rtol=1e-8)


def test_logistic_recovers_chances_that_ridge_cannot(rng):
    contexts = rng.normal(size=(20_000, 3))
    chances = 1 / (1 + np.exp(1 - contexts @ [[2], [-1], [0]]))
    losses, errors = rng.binomial(1, chances), {}
    for kind in Logistic, Ridge:
        bandit = ocb.SquareCB(1, kind())
        ocb.simulate(bandit, contexts, losses=losses)
        errors[kind] = abs(bandit.expected_losses(contexts) - chances).mean()
    assert errors[Logistic] < 0.015 < 0.05 < errors[Ridge]


@pytest.mark.simd
@each_width
def test_forgetful_ridge_equals_a_discounted_solve(rng, width):
    # After 40 half-lives nothing is left of the prior, which is discounted too.
    contexts, queries = rng.normal(size=(2000, width)), rng.normal(size=(9, width))
    played, losses, weights = rng.integers(2, size=2000), rng.random(2000), rng.uniform(1, 3, 2000)
    oracle = Ridge(standardize=False, half_life=50)
    for x, action, loss, weight in zip(contexts, played, losses, weights, strict=True):
        oracle.update(x, action, loss, weight)
    weights *= 0.5 ** (np.arange(2000)[::-1] / 50)
    for action, got in enumerate(np.transpose([oracle.predict(x, 2) for x in queries])):
        expected = linear.ridge_solve(contexts, losses, queries, 0, weights * (played == action))
        assert_allclose(got, expected, rtol=0, atol=1e-8)


@each_oracle
def test_a_half_life_follows_a_change(rng, kind):
    contexts, means, losses = linear_problem(rng, 9500)
    means[8000:], losses[8000:] = 1 - means[8000:], 1 - losses[8000:]

    def late_regret(oracle):
        run = ocb.simulate(ocb.SquareCB(4, oracle, seed=0), contexts, losses=losses, means=means)
        return regret_share(run, means, slice(8500, None))

    assert late_regret(kind(half_life=150)) < min(0.5, late_regret(kind()) / 2)


@each_oracle
def test_a_neglected_action_grows_uncertain_but_no_more_than_a_new_one(rng, kind):
    oracle, errors = kind(half_life=50), []
    for action, rounds in ("neglected", 200), ("busy", 50), ("busy", 4000):
        for x in rng.normal(size=(rounds, 2)):
            oracle.update(x, action, rng.integers(2))
        errors.append(oracle.uncertainty([1, 1], ["neglected", "new"]))
    (first, _), (later, _), (last, new) = errors
    assert 1.2 * first < later < last <= new


@each_oracle
@pytest.mark.parametrize("half_life", [None, 1, 30])
def test_extreme_features_and_weights_keep_predictions_in_range(rng, kind, half_life):
    oracle = kind(half_life=half_life)
    for x in rng.choice([0, 1e-300, 1, -1e100, 1e100], (300, 4)):
        oracle.update(x, int(rng.integers(2)), rng.random(), rng.choice([1e-300, 1, 1e15]))
        predictions = oracle.predict(x, 3)
        assert ((predictions >= 0) & (predictions <= 1)).all()
        assert np.isfinite(oracle.uncertainty(x, 3)).all()


@each_oracle
def test_a_learner_trains_its_own_copy(kind):
    oracle = kind()
    oracle.update([1.0], 0, 0.25)
    oracle.update([2.0], 1, 0.5)
    before = oracle.predict([1.0], 2)
    bandit = ocb.SquareCB(2, oracle, seed=0)
    assert_array_equal(bandit.expected_losses([[1.0]])[0], before)
    bandit.learn(bandit.choose([1.0]), loss=1)
    assert_array_equal(oracle.predict([1.0], 2), before)
    assert_array_equal(bandit.oracle.predict([1.0], 2), bandit.expected_losses([[1.0]])[0])
    assert (bandit.oracle.predict([1.0], 2) != before).any()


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
        (Logistic, "penalty", 0, ValueError),
        (Logistic, "half_life", "1", TypeError),
        (Ridge, "half_life", 0, ValueError),
        (SGD, "half_life", np.nan, ValueError),
    ],
)
def test_bad_settings_are_named(kind, setting, value, error):
    with refused(setting, error=error):
        kind(**{setting: value})


def clicks(rng, rounds):
    """Contexts, each action's chance of a click, and the clicks."""
    contexts = rng.normal(size=(rounds, 5))
    chances = 1 / (1 + np.exp(1 - contexts @ rng.normal(size=(5, 4))))
    return contexts, chances, 1.0 * (rng.random(chances.shape) < chances)


@pytest.mark.parametrize("kind", [Ridge, SGD, Logistic, ocb.oracles.Auto])
@pytest.mark.parametrize(
    ("rows", "reward"), [([0], 1e9), ([9], -99999), ([1000], 999), ([1000, 2000, 3000], -1e9)]
)
def test_a_few_wild_outcomes_do_no_lasting_harm(rng, kind, rows, reward):
    contexts, chances, rewards = clicks(rng, 8000)
    rewards[rows] = reward
    run = ocb.simulate(ocb.SquareCB(4, kind(), seed=0, bounds=None), contexts, rewards=rewards)
    assert regret_share(run, 1 - chances, slice(4000, None)) < 0.1


@pytest.mark.parametrize("kind", [Ridge, SGD])
def test_large_outcomes_that_recur_are_learned_in_full(rng, kind):
    rewards = 1.0 * (rng.random((40_000, 1)) < 0.3)
    rewards[500::500] = 1000
    bandit = ocb.SquareCB(1, kind(), bounds=None)
    ocb.simulate(bandit, np.zeros((40_000, 1)), rewards=rewards)
    assert -bandit.expected_losses([[0.0]])[0, 0] == pytest.approx(rewards.mean(), rel=0.2)


@each_oracle
@pytest.mark.parametrize("rule", [ocb.SquareCB, ocb.FALCON])
def test_wild_outcomes_are_judged_alike_across_saves(rng, kind, rule):
    contexts, _, rewards = clicks(rng, 210)
    rewards[[3, 150, 160]] = 1e9
    whole, saved = (rule(4, kind(), seed=0, bounds=None) for _ in range(2))
    ocb.simulate(whole, contexts, rewards=rewards)
    for rows in np.arange(210).reshape(-1, 7):
        saved = pickle.loads(pickle.dumps(saved))
        ocb.simulate(saved, contexts[rows], rewards=rewards[rows])
    assert_array_equal(saved.probabilities(contexts), whole.probabilities(contexts))
    assert abs(whole.expected_losses(contexts)).max() < 10


def test_a_model_trained_under_bounds_forgets_nothing_for_an_early_outlier(rng):
    contexts, _, rewards = clicks(rng, 2040)
    trained = ocb.SquareCB(4, Ridge(), seed=0)
    ocb.simulate(trained, contexts[:2000], rewards=rewards[:2000])
    bandit, losses = ocb.SquareCB(4, trained.oracle, seed=0, bounds=None), rng.random((40, 4)) / 100
    losses[3] = 1
    ocb.simulate(bandit, contexts[2000:], losses=losses)
    before, after = (each.expected_losses(contexts).ravel() for each in (trained, bandit))
    assert np.corrcoef(before, after)[0, 1] > 0.9
