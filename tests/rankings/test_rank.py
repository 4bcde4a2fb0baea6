"""Drawing rankings, and learning their outcomes."""

import copy
import json
import pickle
from collections import Counter

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.oracles import Ridge
from tests.helpers import assert_drawn_from, reloaded
from tests.rankings.worlds import SEEN, clicks_on, page_chances, trained, world

KINDS = ocb.SquareCB, ocb.FastCB, ocb.Softmax, ocb.FALCON, ocb.EpsilonGreedy
KINDS += ocb.LinUCB, ocb.ThompsonSampling


@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_are_those_of_masked_choices_and_match_the_draws(rng, kind):
    bandit = trained(rng, 40, kind, oracle=Ridge(), min_probability=0.03)
    expected, draws = page_chances(bandit, [1.0], 3), 20_000
    pages = bandit.rank_batch(np.ones((draws, 1)), k=3)
    drawn = list(map(tuple, pages.indices.tolist()))
    np.testing.assert_allclose(pages.probabilities, [expected[page] for page in drawn])
    assert pages.probabilities.min() >= 0.03 - 1e-12
    counts = Counter(drawn)
    means = draws * np.array([each.prod() for each in expected.values()])
    assert (abs([counts[page] for page in expected] - means) < 5 * np.sqrt(means) + 2).all()


def test_single_batch_list_and_simulated_calls_agree(rng):
    contexts, worth = world(rng, 200)
    rewards = 1.0 * (rng.random(worth.shape) < worth)
    stream, loop = ocb.SquareCB(6, seed=1), ocb.SquareCB(6, seed=1)
    run = ocb.simulate(stream, contexts, rewards=rewards, k=3)
    for row, context in enumerate(contexts):
        page = loop.rank(context)
        assert page.actions == run.action[row].tolist()
        loop.learn(page, reward=rewards[row, page.indices])
    listed = copy.deepcopy(loop)
    batch, singles = stream.rank_batch(contexts[:20]), [listed.rank(x) for x in contexts[:20]]
    assert batch.actions.tolist() == [page.actions for page in singles]
    outcomes = [[1, None, 0]] * 20
    stream.learn(batch, reward=outcomes)
    listed.learn(singles, reward=outcomes)
    assert stream.rounds == listed.rounds == 220
    np.testing.assert_array_equal(stream.probabilities(contexts), listed.probabilities(contexts))


def test_a_ranking_of_one_is_a_choice(rng):
    first = trained(rng)
    second = copy.deepcopy(first)
    for context in world(rng, 50)[0]:
        page, decision = first.rank(context, k=1), second.choose(context)
        assert (page.actions, page.probabilities) == ([decision.action], [decision.probability])


def test_masks_features_and_changing_sets(rng):
    bandit = ocb.SquareCB(None, seed=0)
    for round in range(600):
        items = {f"{round}-{i}": {"quality": rng.random()} for i in range(rng.integers(5, 9))}
        page = bandit.rank({"plan": "pro"}, items, 3, np.arange(len(items)) > 0)
        assert len(set(page.actions)) == 3
        assert 0 not in page.indices
        quality = np.array([items[each]["quality"] for each in page.actions])
        bandit.learn(page, reward=rng.random(3) < quality * SEEN)
    items = {f"new{i}": {"quality": q} for i, q in enumerate([0.1, 0.9, 0.3, 0.6])}
    pages = bandit.rank_batch([{"plan": "pro"}] * 99, items)
    assert (pages.actions == ["new1", "new3", "new2"]).all(axis=1).mean() > 0.8


def test_a_key_keeps_its_page():
    bandit = ocb.SquareCB(20)
    assert bandit.rank(key="ann").actions == bandit.rank(key="ann").actions
    pages = bandit.rank_batch([None] * 2, key=["ann", "bob"]).actions.tolist()
    assert pages == [bandit.rank(key=name).actions for name in ("ann", "bob")]


@pytest.mark.parametrize("seen", [SEEN, SEEN[[2, 0, 1]]], ids=["falling", "middle first"])
def test_position_is_learned_apart_from_worth(rng, seen):
    contexts, worth = world(rng, 8000)
    bandit = ocb.SquareCB(6, seed=0, min_probability=0.02)
    run = ocb.simulate(
        bandit, contexts, rewards=rng.random(worth.shape) < worth, means=worth, examination=seen
    )
    np.testing.assert_allclose(bandit.position_effects, seen, atol=0.08)
    # The second best is nearly always in a less seen slot, yet its worth is its own.
    np.testing.assert_allclose(1 - bandit.expected_losses([[1.0]])[0, 4:], [0.66, 0.8], atol=0.08)
    assert np.bincount(run.index[-2000:, seen.argmax()]).take([0, 5]).sum() > 1500
    assert run.regret() < 0.12


@pytest.mark.parametrize("seen", [[1, 0.6, 0.3], [0.5, 1, 0.3], [1, 1, 1]])
def test_position_is_learned_though_items_keep_their_slots(rng, seen):
    worth, found = np.linspace(0.05, 0.5, 12), []
    for seed in range(6):
        bandit = ocb.SquareCB(12, seed=seed)
        ocb.simulate(bandit, rewards=rng.random((20_000, 12)) < worth, examination=seen)
        found.append(bandit.position_effects)
    np.testing.assert_allclose(np.mean(found, axis=0), seen, atol=0.05)


def test_position_is_learned_when_pages_without_a_click_time_out(rng):
    seen, found = np.array([1, 0.6, 0.3]), []
    for seed in range(4):
        bandit, weights = ocb.SquareCB(10, seed=seed), 0.6 * rng.normal(size=(3, 10))
        pending, contexts = (
            ocb.Pending(bandit, timeout=2000, reward=0),
            rng.normal(size=(16_000, 3)),
        )
        clicks = rng.random((16_000, 10)) < 1 / (1 + np.exp(3.2 - contexts @ weights))
        for now, examined in enumerate(rng.random((16_000, 3)) < seen):
            page = pending.rank(contexts[now], k=3, now=now)
            if (reward := clicks[now].take(page.indices) & examined).any():
                pending.report(page.id, reward=reward, now=now)
        found.append(bandit.position_effects)
    np.testing.assert_allclose(np.mean(found, axis=0), seen, atol=0.07)


@pytest.mark.parametrize("scale", [1e-130, 1e99])
def test_position_is_learned_at_any_scale(rng, scale):
    bandit = ocb.SquareCB(6, bounds=None, seed=0, min_probability=1)
    ocb.simulate(bandit, rewards=scale * (rng.random((3000, 6)) < 0.5), examination=SEEN)
    np.testing.assert_allclose(reloaded(bandit).position_effects, SEEN, atol=0.08)


def test_slots_past_the_last_one_kept_share_its_chance(rng):
    bandit = ocb.SquareCB(300, ocb.oracles.SGD(), seed=0, min_probability=1)
    seen = np.where(np.arange(280) < 100, 1, 0.2)
    ocb.simulate(bandit, rewards=rng.random((400, 300)) < 0.5, examination=seen)
    effects = bandit.position_effects
    assert effects[-1] == effects[255] == pytest.approx(0.2 * effects[:100].mean(), rel=0.3)


def test_one_outcome_for_the_page_finds_the_best_items(rng):
    bandit, found = ocb.SquareCB(6, seed=0), []
    for context, worth in zip(*world(rng, 4000), strict=True):
        page = bandit.rank(context)
        bandit.learn(page, reward=clicks_on(rng, worth[None], page.indices[None]).mean())
        found.append(worth[page.indices] @ SEEN)
    assert np.mean(found[2000:]) > 1.15  # the best three have 1.24 to 1.4, and any three 0.9


def test_a_missing_outcome_is_not_a_zero(rng):
    bandit = ocb.SquareCB(2, Ridge(), seed=0)
    for _ in range(200):
        page = bandit.rank(k=2)
        bandit.learn(page, reward=[0.8 if each == 0 else None for each in page.actions])
    assert bandit.expected_losses(None)[0, 0] == pytest.approx(0.2)


def test_the_unit_of_the_outcomes_does_not_matter(rng):
    contexts, worth = world(rng, 1500)
    rewards = 1.0 * (rng.random(worth.shape) < worth)
    for scale, bounds in (1, None), (1e6, None), (1e-3, (0, 1)), (50, (0, 1e18)):
        earned = []
        for seed in range(5):
            bandit = ocb.SquareCB(6, seed=seed, bounds=bounds)
            run = ocb.simulate(bandit, contexts, rewards=scale * rewards, examination=SEEN)
            earned.append(np.take_along_axis(worth, run.index, 1) @ SEEN)
        assert np.mean(earned) > 1.3, bounds


REFUSALS = {
    "k is 7, but only 6": lambda bandit, _: bandit.rank([1.0], k=7),
    "k must be at least 1": lambda bandit, _: bandit.rank([1.0], k=0),
    "k must be an integer": lambda bandit, _: bandit.rank([1.0], k=2.0),
    "only 2 actions": lambda bandit, _: bandit.rank([1.0], mask=np.arange(6) < 2),
    r"k \(row 1\)": lambda bandit, _: bandit.rank_batch(
        [[1.0]] * 2, mask=np.tri(2, 6, 2)[::-1] > np.tri(2, 6, -1)
    ),
    "has 2 outcomes": lambda bandit, page: bandit.learn(page, reward=[0, 1]),
    "has 1 outcomes": lambda bandit, page: bandit.learn(page, reward=[1]),
    "bounds": lambda bandit, page: bandit.learn(page, reward=[0, 1, 2]),
    "NaN": lambda bandit, page: bandit.learn(page, reward=np.nan),
    "must be a number": lambda bandit, page: bandit.learn(page, reward=[0, 1, "1"]),
    "weight": lambda bandit, page: bandit.learn(page, reward=[0, 1, 0], weight=-1),
    r"row 1": lambda bandit, page: bandit.learn([page] * 2, reward=[[0, 1, 0], [0, 1]]),
    "another kind": lambda bandit, _: bandit.learn(ocb.SquareCB(5).rank([1.0]), reward=1),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_changes_nothing(rng, message):
    bandit = trained(rng, 30)
    page = bandit.rank([1.0])
    before = pickle.dumps(bandit)
    with pytest.raises((TypeError, ValueError), match=message):
        REFUSALS[message](bandit, page)
    assert pickle.dumps(bandit) == before


def test_a_batch_with_a_bad_row_changes_nothing(rng):
    bandit = trained(rng, 30)
    pages = bandit.rank_batch(np.ones((3, 1)))
    before = pickle.dumps(bandit)
    for outcomes in np.zeros((3, 2)), [0, 1], [0, np.nan, 1], [[0] * 3, [0] * 3, [0, 0, np.inf]]:
        with pytest.raises(ValueError, match="reward"):
            bandit.learn(pages, reward=outcomes)
    assert pickle.dumps(bandit) == before


def test_learners_over_policies_do_not_rank():
    bandit = ocb.EpsilonGreedy(3, ocb.policies.Trees(3))
    with pytest.raises(TypeError, match="regression"):
        bandit.rank([1.0])


ITEMS = {f"item{i}": {"size": i} for i in range(40)}


@pytest.mark.parametrize("own", [None, ITEMS], ids=["full", "compact"])
@pytest.mark.parametrize("route", ["json", "pickle", "file"])
def test_a_page_and_its_learner_survive_a_trip(tmp_path, own, route):
    bandit, offered = ocb.SquareCB(own, seed=0), None if own else ITEMS
    for round in range(30):
        page = bandit.rank({"age": round}, offered, 4, np.arange(40) != round)
        twin, back = copy.deepcopy(bandit), pickle.loads(pickle.dumps(page))
        if route == "json":
            assert ("actions" in json.loads(page.to_json())) == (own is None)
            back = ocb.Ranking.from_json(ocb.Ranking.from_json(page.to_json()).to_json())
        elif route == "file":
            bandit.save(tmp_path / "model")
            twin = ocb.load(tmp_path / "model")
        assert (back.actions, back.id, back.context) == (page.actions, page.id, page.context)
        np.testing.assert_array_equal([back.indices, back.probabilities], page._page[:2])
        bandit.learn(page, reward=page.indices % 3 == 0)
        twin.learn(back, reward=page.indices % 3 == 0)
        assert pickle.dumps(twin) == pickle.dumps(bandit)


@pytest.mark.parametrize(
    "damage",
    [{"index": [0, 0, 1]}, {"index": [0, 1, 9]}, {"probability": [1, 0, 1]}, {"note": [1]}],
)
def test_damaged_json_is_refused(damage):
    with pytest.raises(ValueError, match="not a decision"):
        ocb.Ranking.from_json(json.loads(ocb.SquareCB(5).rank().to_json()) | damage)


@pytest.mark.parametrize("stored", [False, True])
def test_pending_pages(tmp_path, stored):
    path = tmp_path / "db" if stored else None
    pending = ocb.Pending(ocb.SquareCB(list("abcde"), seed=0), 10, 0, path)
    pages = [pending.rank({"n": n}, k=3, now=0) for n in range(3)]
    single = pending.choose({"n": 3}, now=0)
    with pytest.raises(ValueError, match="3 slots"):
        pending.report(pages[0].id, reward=[1, 0], now=1)
    with pytest.raises(TypeError, match="not a ranking"):
        pending.report(single.id, reward=[1], now=1)
    assert pending.report(pages[1].id, reward=[0, 1, None], now=1)
    assert not pending.report(pages[1].id, reward=[0, 1, 1], now=1)
    if stored:
        pending = ocb.Pending(ocb.SquareCB(list("abcde"), seed=0), 10, 0, path)
    assert pending.report(pages[0].id, loss=[0, 1, 1], now=2)
    assert (pending.expire(now=99), pending.learner.rounds) == (2, 4)
    log = pending.log()
    assert log.action.tolist() == [*(page.actions for page in pages), [single.action, None, None]]
    np.testing.assert_array_equal(
        log.reward, [[1, 0, 0], [0, 1, np.nan], [0, 0, 0], [0, np.nan, np.nan]]
    )
    pending.report(pending.rank({"n": 4}, now=99).id, reward=0.5, now=99)
    assert pending.log().reward.tolist() == [1, 1, 0, 0, 0.5]
    pending.close()


def test_clicks_at_once_and_silence_later_do_no_harm(rng):
    pending, found = ocb.Pending(ocb.SquareCB(6, seed=0), timeout=300), []
    for now, (context, worth) in enumerate(zip(*world(rng, 6000), strict=True)):
        page = pending.rank(context, now=now)
        if (clicks := clicks_on(rng, worth[None] / 4, page.indices[None])[0]).any():
            pending.report(page.id, reward=clicks, now=now)
        found.append(worth[page.indices] @ SEEN)
    assert np.mean(found[3000:]) > 1.28


@pytest.mark.simd
@pytest.mark.parametrize("gamma", [0, 300, 1e200, "auto"])
@pytest.mark.parametrize("masked", [False, True])
def test_slots_among_many_actions_follow_the_masked_choices(rng, gamma, masked):
    """These are drawn without their distributions. Untried actions tie, as do the two best."""
    actions, draws = 101, 6000
    bandit = ocb.SquareCB(actions, Ridge(), gamma, seed=0)
    played = np.repeat(np.arange(40), 5)
    bandit.learn_log(ocb.Log(None, played, loss=np.maximum(played - 1, 0) / 50, actions=actions))
    mask = np.arange(actions) % 5 != 3 if masked else np.ones(actions, bool)
    pages = bandit.rank_batch([None] * draws, k=4, mask=mask if masked else None)
    left = np.tile(mask, (draws, 1))
    for index, probability in zip(pages.indices.T, pages.probabilities.T, strict=True):
        expected = bandit.probabilities([None] * draws, mask=left)
        np.testing.assert_allclose(probability, expected[np.arange(draws), index], rtol=1e-12)
        assert_drawn_from(expected, index)
        left[np.arange(draws), index] = False


def test_simulated_pages_among_many_actions_are_the_single_calls(rng):
    contexts, rewards = rng.normal(size=(60, 2)), rng.random((60, 70))
    stream, loop = ocb.SquareCB(70, Ridge(), seed=1), ocb.SquareCB(70, Ridge(), seed=1)
    run = ocb.simulate(stream, contexts, rewards=rewards, k=5)
    for row, context in enumerate(contexts):
        page = loop.rank(context, k=5)
        assert page.actions == run.action[row].tolist()
        loop.learn(page, reward=rewards[row, page.indices])
