"""The default on traffic as services see it."""

import collections

import numpy as np
import pytest
from numpy.testing import assert_allclose

import oraclecb as ocb
from oraclecb.oracles import SGD, Auto, BoostedTrees, Logistic, Ridge

each_oracle = pytest.mark.parametrize("oracle", [Auto, BoostedTrees, Ridge, Logistic, SGD])


def clicks(rng, chances):
    return (rng.random(chances.shape) < chances).astype(float)


def mean_rate(rng, chances, contexts, bandit):
    played = ocb.simulate(bandit, contexts, rewards=clicks(rng, chances)).index
    return chances[np.arange(len(played)), played].mean()


def three_actions(rng, rounds, wrong=0.05, right=0.15):
    contexts = rng.normal(size=(rounds, 4))
    return contexts, np.where(np.arange(3) == contexts[:, :3].argmax(1)[:, None], right, wrong)


def late_rate(rng, bandit, comes_at_once, rounds=12_000, delay=2000):
    """The click rate of the last half. The other outcomes come after `delay` rounds."""
    waiting, rates = collections.deque(), []
    for now, (context, row) in enumerate(zip(*three_actions(rng, rounds), strict=True)):
        decision = bandit.choose(context)
        rates.append(row[decision.index])
        click = float(rng.random() < rates[-1])
        if comes_at_once(decision, click):
            bandit.learn(decision, reward=click)
        else:
            waiting.append((now + delay, decision, click))
        if waiting and waiting[0][0] <= now:
            _, decision, click = waiting.popleft()
            bandit.learn(decision, reward=click)
    return np.mean(rates[rounds // 2 :])


def is_click(decision, click):
    return click


def test_clicks_at_once_and_no_clicks_2000_rounds_later(rng):
    # Uniform play has 0.083.
    assert late_rate(rng, ocb.SquareCB(3, seed=0), is_click, 30_000) > 0.135


def test_learning_starts_when_the_first_of_100000_decisions_times_out(rng):
    assert late_rate(rng, ocb.SquareCB(3, seed=0), is_click, 200_000, 100_000) > 0.135


def test_a_time_out_that_begins_after_a_warm_start(rng):
    bandit = ocb.SquareCB(3, seed=0)
    contexts, chances = three_actions(rng, 5000)
    mean_rate(rng, chances, contexts, bandit)
    assert late_rate(rng, bandit, is_click) > 0.13


@pytest.mark.parametrize(
    "is_prompt",
    [lambda decision: decision.context[3] > 0.5, lambda decision: decision.index > 0],
    ids=["some no-clicks", "two actions"],
)
def test_other_outcomes_that_come_at_once_too(rng, is_prompt):
    bandit = ocb.SquareCB(3, seed=0)
    assert late_rate(rng, bandit, lambda each, click: click or is_prompt(each), 30_000) > 0.13


def test_a_copy_that_only_chooses_keeps_its_estimates(rng):
    bandit, (contexts, _) = ocb.SquareCB(3, seed=0), three_actions(rng, 6000)
    late_rate(rng, bandit, is_click)
    before = bandit.expected_losses(contexts[:50])
    bandit.choose_batch(contexts)
    assert_allclose(bandit.expected_losses(contexts[:50]), before)


def test_each_batch_delivered_twice(rng):
    bandit, (contexts, chances), rates = ocb.SquareCB(3, seed=0), three_actions(rng, 20_000), []
    for rows in np.arange(20_000).reshape(-1, 25):
        decisions = bandit.choose_batch(contexts[rows])
        rates.append(chances[rows, decisions.index])
        rewards = clicks(rng, rates[-1])
        bandit.learn(decisions, reward=rewards)
        bandit.learn(decisions, reward=rewards)
    assert np.mean(rates[400:]) > 0.13


@pytest.mark.parametrize("block", [1, 50, 1000])
def test_a_log_that_holds_each_block_twice(rng, block):
    (contexts, chances), action = three_actions(rng, 20_000), rng.integers(3, size=20_000)
    reward = clicks(rng, chances[np.arange(20_000), action])
    rows = np.arange(20_000).reshape(-1, block).repeat(2, axis=0).ravel()
    bandit = ocb.SquareCB(3)
    bandit.learn_log(ocb.Log(contexts[rows], action[rows], reward=reward[rows], actions=3))
    contexts, chances = three_actions(rng, 2000)
    assert chances[np.arange(2000), bandit.predict(contexts)].mean() > 0.13


@pytest.mark.parametrize(("row", "reward"), [(0, 1e-17), (5, 99999), (12, -999), (1000, 1e9)])
def test_one_wild_outcome(rng, row, reward):
    contexts = rng.normal(size=(30_000, 5))
    means = 50 + contexts @ rng.normal(size=(5, 4))
    rewards = means + rng.normal(size=means.shape)
    rewards[row] = reward
    run = ocb.simulate(ocb.SquareCB(4, seed=0, bounds=None), contexts, rewards=rewards)
    gaps = means.max(axis=1, keepdims=True) - means
    assert gaps[np.arange(30_000), run.index][20_000:].mean() < 0.1 * gaps.mean()


def test_an_estimator_without_bounds(rng):
    linear_model = pytest.importorskip("sklearn.linear_model")
    contexts = rng.normal(size=(600, 2))
    rewards = 1e7 * (50 + np.column_stack([contexts, -contexts]))
    bandit = ocb.SquareCB(4, linear_model.Ridge(), seed=0, bounds=None)
    ocb.simulate(bandit, contexts, rewards=rewards)
    assert np.mean(bandit.predict(contexts) == rewards.argmax(axis=1)) > 0.7  # one action gets 1/4
    with pytest.raises(ValueError, match="bounds=None"):
        ocb.SquareCB(4, linear_model.Ridge(), bounds=(0, 1e18))
    with pytest.raises(ValueError, match="needs bounds"):
        ocb.SquareCB(4, linear_model.LogisticRegression(), bounds=None)


@each_oracle
@pytest.mark.parametrize("order", [range(6), [0, 2, 4, 1, 3, 5], [5, 3, 1, 4, 2, 0]])
def test_counts_as_weights(oracle, order):
    rows = np.array(
        [[0, 1, 300], [0, 0, 9700], [1, 1, 500], [1, 0, 9500], [2, 1, 400], [2, 0, 9600]]
    )
    action, reward, weight = rows[order].T
    bandit = ocb.SquareCB(3, oracle())
    bandit.learn_log(ocb.Log(None, action, reward=reward, weight=weight, actions=3))
    assert_allclose(1 - bandit.expected_losses([None])[0], [0.03, 0.05, 0.04], atol=0.004)


@each_oracle
@pytest.mark.parametrize(("contexts", "views"), [(600, 100), (5000, 20)])
def test_a_table_of_counts_by_context_teaches_what_its_events_would(rng, oracle, contexts, views):
    contexts, chances = three_actions(rng, contexts)
    won = rng.binomial(views, chances).ravel()
    weight, reward = np.column_stack([won, views - won]).ravel(), np.tile([1, 0], len(won))
    row, action = np.divmod(np.arange(len(weight)) // 2, 3)
    fresh, fresh_chances = three_actions(rng, 2000)

    def rate(events, weight):
        bandit, facts = ocb.SquareCB(3, oracle()), {"reward": reward[events], "weight": weight}
        bandit.learn_log(ocb.Log(contexts[row[events]], action[events], **facts, actions=3))
        assert 1 - bandit.expected_losses(fresh).mean() == pytest.approx(0.083, abs=0.01)
        return fresh_chances[np.arange(2000), bandit.predict(fresh)].mean()

    one_by_one = rng.permutation(np.arange(len(weight)).repeat(weight))
    assert rate(np.flatnonzero(weight), weight[weight > 0]) > rate(one_by_one, None) - 0.007


@each_oracle
def test_one_no_click_in_twenty_with_weight_twenty(rng, oracle):
    contexts, chances = three_actions(rng, 200_000, 0.02, 0.04)
    action = rng.integers(3, size=len(contexts))
    reward = clicks(rng, chances[np.arange(len(action)), action])
    kept = (reward > 0) | (rng.random(len(reward)) < 1 / 20)
    facts = {"reward": reward[kept], "weight": np.where(reward[kept] > 0, 1, 20), "actions": 3}
    bandit = ocb.SquareCB(3, oracle())
    bandit.learn_log(ocb.Log(contexts[kept], action[kept], **facts))
    assert 1 - bandit.expected_losses(contexts[:2000]).mean() == pytest.approx(0.027, abs=0.005)


@each_oracle
@pytest.mark.parametrize("bounds", [(0, 1e6), (0, 1e18), (-1e20, 1e20), None])
def test_loose_bounds_or_none(rng, oracle, bounds):
    contexts = rng.normal(size=(4000, 5))
    means = 50 + contexts @ rng.normal(size=(5, 4))
    rewards = means + rng.normal(size=means.shape)

    def share(bounds):
        bandit = ocb.SquareCB(4, oracle(), seed=0, bounds=bounds)
        played = ocb.simulate(bandit, contexts, rewards=rewards).index
        gaps = means.max(axis=1, keepdims=True) - means
        return gaps[np.arange(4000), played].mean() / gaps.mean()

    assert share(bounds) < share((0, 100)) + 0.02


def test_an_outcome_out_of_bounds_suggests_none():
    bandit = ocb.SquareCB(2)
    with pytest.raises(ValueError, match="bounds=None"):
        bandit.learn(bandit.choose(), reward=50)
    with pytest.raises(ValueError, match="learners over regression"):
        ocb.EXP4(ocb.policies.Table([[0, 1]], 2), bounds=None)


def test_without_bounds_a_reward_is_a_negative_loss():
    bandit = ocb.SquareCB(2, seed=0, bounds=None)
    run = ocb.simulate(bandit, None, rewards=np.tile([-30.0, 700.0], (300, 1)))
    assert_allclose(bandit.expected_losses([None])[0, 1], -700, rtol=0.01)
    assert set(run.loss) == {30, -700}
    assert run.regret() < 30


def test_a_click_rate_of_one_percent_that_drops_to_zero():
    plays = []
    for seed in range(3):
        chances = np.tile([0.01, 0.005, 0.005, 0.005, 0.005], (300_000, 1))
        chances[200_000:, 0] = 0
        rewards = clicks(np.random.default_rng(seed), chances)
        run = ocb.simulate(ocb.SquareCB(5, seed=seed), None, rewards=rewards)
        plays.append((run.index[200_000:] == 0).sum())
    assert np.mean(plays) < 6000


def test_a_poor_action_that_becomes_the_best():
    shares = []
    for seed in range(8):
        chances = np.tile([0.05, 0.2, 0.2, 0.2], (20_000, 1))
        chances[10_000:, 0] = 0.5
        rewards = clicks(np.random.default_rng(seed), chances)
        run = ocb.simulate(ocb.SquareCB(4, seed=seed), None, rewards=rewards)
        shares.append((run.index[10_000:] == 0).mean())
    assert np.mean(shares) > 0.8


def test_a_users_id_does_not_crowd_out_the_other_features(rng):
    tastes, traits = rng.normal(size=(3000, 3)), rng.normal(size=(200, 3))
    kinds, users = rng.integers(8, size=200), rng.integers(3000, size=30_000)
    scores = 0.3 * tastes @ traits.T + rng.normal(0, 0.5, (3000, 8))[:, kinds]
    chances = (1 / (1 + np.exp(4.3 - scores)))[users]
    items = {a: {"traits": traits[a], "kind": f"k{kinds[a]}"} for a in range(200)}

    def rate(with_id):
        contexts = [{"tastes": tastes[u], **({"user": f"u{u}"} if with_id else {})} for u in users]
        return mean_rate(rng, chances, contexts, ocb.SquareCB(items, seed=0))

    assert rate(with_id=True) > 0.93 * rate(with_id=False)


@pytest.mark.parametrize("width", [100, 256])
def test_embeddings_whose_later_dimensions_are_faint(rng, width):
    gains = []
    for seed in range(4):
        contexts = rng.normal(size=(10_000, width)) / np.arange(1, width + 1) ** 0.8
        contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
        chances = 1 / (1 + np.exp(-contexts @ rng.normal(0, 0.7, (width, 8))))
        default, raw = (
            mean_rate(rng, chances, contexts, ocb.SquareCB(8, oracle, seed=seed))
            for oracle in (None, Ridge(standardize=False))
        )
        gains.append(default - raw)
    assert np.mean(gains) > -0.003


def test_large_batches_are_level_with_thompson_sampling():
    ours, theirs = [], []
    for seed in range(6):
        rng, bandit = np.random.default_rng(seed), ocb.SquareCB(50, seed=seed)
        chances, wins, plays = rng.uniform(0.1, 0.5, 50), np.ones(50), np.full(50, 2.0)
        for _ in range(6):
            decisions = bandit.choose_batch(np.empty((10_000, 0)))
            bandit.learn(decisions, reward=clicks(rng, chances[decisions.index]))
            ours.append(chances.max() - chances[decisions.index].mean())
            drawn = rng.beta(wins, plays - wins, (2000, 50)).argmax(axis=1)
            counts = 5 * np.bincount(drawn, minlength=50)
            wins, plays = wins + rng.binomial(counts, chances), plays + counts
            theirs.append(chances.max() - chances[drawn].mean())
    assert np.mean(ours) < 1.15 * np.mean(theirs)


def test_revenue_with_a_pareto_tail():
    shares, prices = [], np.linspace(5, 100, 20)
    for seed in range(3):
        rng = np.random.default_rng(seed)
        contexts = rng.normal(size=(40_000, 4))
        worth = 40 * np.exp(contexts[:, :2] @ [0.5, 0.3])
        chances = 1 / (1 + np.exp((prices - worth[:, None]) / 6))
        revenue = clicks(rng, chances) * prices * (1 + rng.pareto(1.8, (40_000, 1)))
        run = ocb.simulate(ocb.SquareCB(20, seed=seed, bounds=None), contexts, rewards=revenue)
        means = chances * prices
        shares.append(means[np.arange(40_000), run.index].mean() / means.max(axis=1).mean())
    assert np.mean(shares) > 0.8  # the best fixed price earns 0.66


def test_trees_find_segments_that_ridge_cannot(rng):
    contexts = rng.lognormal(size=(30_000, 12))
    inside = (contexts[:, :4] > 0.6) & (contexts[:, :4] < 1.6) & (contexts[:, [5, 4, 5, 4]] > 1)
    chances = 0.15 + 0.25 * inside

    def gain(oracle):
        return mean_rate(rng, chances, contexts, ocb.SquareCB(4, oracle, seed=0)) - chances.mean()

    assert min(gain(Auto()), gain(BoostedTrees())) > 1.5 * gain(Ridge())


@pytest.mark.parametrize("oracle", [Auto, Ridge, Logistic])
@pytest.mark.parametrize("rounds", [0, 300])
def test_thompson_sampling_draws_once_for_near_copies(oracle, rounds):
    shares = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        bandit = ocb.ThompsonSampling(None, oracle(), seed=seed)
        for features in rng.normal(size=(rounds, 3, 5)):
            bandit.learn(bandit.choose(None, features), reward=rng.integers(2))
        distinct, common = rng.normal(size=(2, 5))
        offered = np.vstack([distinct, common + 1e-3 * rng.normal(size=(20, 5))])
        shares.append(bandit.probabilities([None], offered)[0, 0])
    assert np.mean(shares) == pytest.approx(0.5, abs=0.17)  # independent draws give 1/21


def test_it_reports_its_weights_and_changes(rng):
    bandit, contexts = ocb.SquareCB(4, seed=0), rng.normal(size=(12_000, 4))
    assert bandit.oracle.weights == {}
    ocb.simulate(
        bandit, contexts, labels=(contexts.argmax(axis=1) + (np.arange(12_000) > 3000)) % 4
    )
    assert sum(bandit.oracle.weights.values()) == pytest.approx(1)
    assert bandit.oracle.changes == [pytest.approx(3000, abs=100)]


@pytest.mark.parametrize("workers", [3, 8])
def test_workers_that_reload_under_a_time_out(rng, workers):
    learner, waiting, rates = ocb.SquareCB(3, seed=0), collections.deque(), []
    contexts, chances = three_actions(rng, 14_000)
    for now, (context, row) in enumerate(zip(contexts, chances, strict=True)):
        if now % 500 == 0:
            copies = learner.spawn(workers)
            # A burst of clicks would send it far above the true 0.083, or far below.
            assert now < 4000 or 0.05 < 1 - copies[0].expected_losses(contexts[:99]).mean() < 0.13
        decision = copies[rng.integers(workers)].choose(context)
        rates.append(row[decision.index])
        if rng.random() < rates[-1]:
            learner.learn(decision, reward=1)
        else:
            waiting.append((now + 2000, decision))
        if waiting and waiting[0][0] <= now:
            learner.learn(waiting.popleft()[1], reward=0)
    assert np.mean(rates[7000:]) > 0.13


@pytest.mark.parametrize("oracle", [Auto, Ridge])
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("rows", [300, 1500])
def test_a_feature_that_is_wild_for_the_first_rows(rng, oracle, named, rows):
    contexts = rng.normal(size=(16_000, 3))
    means = 0.5 + 0.1 * contexts
    rewards = np.clip(means + 0.1 * rng.normal(size=means.shape), 0, 1)
    contexts[:rows, 0] = 99999 if rows == 300 else 1e6 * contexts[:rows, 0]
    given = [dict(enumerate(row)) for row in contexts.tolist()] if named else contexts
    run = ocb.simulate(ocb.SquareCB(3, oracle(), seed=0), given, rewards=rewards)
    gaps = means.max(axis=1, keepdims=True) - means
    assert gaps[np.arange(16_000), run.index][12_000:].mean() < 0.05 * gaps.mean()  # not 0.2
