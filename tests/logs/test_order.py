"""A log teaches the same in any order, and one in order of time is still followed."""

import numpy as np
import pandas as pd
import pytest

import oraclecb as ocb

ROWS, RIGHT, WRONG = 20_000, 0.3, 0.1
NOW = 1.8e9


def chances(best):
    return np.where(np.arange(3) == np.asarray(best)[:, None], RIGHT, WRONG)


def logged(rng, contexts, best):
    action = rng.integers(3, size=len(best))
    reward = 1.0 * (rng.random(len(best)) < chances(best)[np.arange(len(best)), action])
    return ocb.Log(contexts, action, reward=reward, actions=3)


def taught(log):
    learner = ocb.SquareCB(3)
    learner.learn_log(log)
    return learner


def regret(learner, contexts, best):
    """As a share of uniform play's."""
    return np.mean(learner.predict(contexts) != best) / (2 / 3)


def in_order_given(log):
    """Pieces this short are never reordered."""
    learner = ocb.SquareCB(3)
    for start in range(0, len(log), 400):
        learner.learn_log(log[start : start + 400])
    return learner


@pytest.mark.parametrize("direction", [1, -1])
def test_sorted_by_a_number(rng, direction):
    contexts = rng.normal(size=(ROWS, 5))
    best = contexts[:, :3].argmax(axis=1)
    log = logged(rng, contexts, best)
    learner = taught(log[np.argsort(direction * contexts[:, 0])])
    assert regret(learner, contexts[:2000], best[:2000]) < 0.25  # 0.55 in the order given


@pytest.mark.parametrize("shops", [2, 12])
def test_sorted_by_a_category(rng, shops):
    shop = rng.integers(shops, size=ROWS)
    frame = pd.DataFrame({"shop": [f"s{each}" for each in shop], "age": rng.normal(size=ROWS)})
    learner = taught(logged(rng, frame, shop % 3)[np.argsort(shop, kind="stable")])
    assert regret(learner, frame[:2000], shop[:2000] % 3) < 0.05


def changing(rng, time, share=0.85):
    """A log in which the best actions change, and the contexts and best actions after its end."""
    contexts = np.column_stack([rng.normal(size=(ROWS, 3)), time])
    best = (contexts[:, :3].argmax(axis=1) + (np.arange(ROWS) > share * ROWS)) % 3
    latest = contexts[-2000:].copy()
    latest[:, 3] = contexts[-1, 3]
    return logged(rng, contexts, best), latest, best[-2000:]


TIMES = {
    "none": lambda rng: rng.normal(size=ROWS),
    "seconds": lambda rng: NOW + rng.exponential(30, ROWS).cumsum(),
    "dates": lambda rng: 20260301 + np.sort(rng.integers(28, size=ROWS)),
    "row numbers": lambda rng: np.arange(ROWS),
    "shares": lambda rng: np.linspace(0, 1, ROWS, dtype=np.float32),
    "hours": lambda rng: np.arange(ROWS) // 100 % 24,
    "a random walk": lambda rng: rng.normal(size=ROWS).cumsum(),
}


@pytest.mark.parametrize("time", TIMES)
def test_a_log_in_order_of_time_is_learned_as_it_stands(rng, time):
    log, latest, _ = changing(rng, TIMES[time](rng))
    found, expected = (each.expected_losses(latest) for each in (taught(log), in_order_given(log)))
    np.testing.assert_array_equal(found, expected)


def test_a_feature_that_was_added_later_sorts_nothing(rng):
    contexts = [{"x": x} for x in rng.normal(size=4000)]
    for context in contexts[400:]:
        context["app"] = "new"
    log = logged(rng, contexts, np.zeros(4000, int))
    found, expected = (m.expected_losses(contexts) for m in (taught(log), in_order_given(log)))
    np.testing.assert_array_equal(found, expected)


def test_newest_first(rng):
    log, latest, _ = changing(rng, TIMES["seconds"](rng))
    found, expected = (taught(each).expected_losses(latest) for each in (log[::-1], log))
    np.testing.assert_array_equal(found, expected)


def test_a_change_is_followed_under_a_day_number_that_could_be_anything(rng):
    worlds = (changing(rng, np.sort(rng.integers(30, size=ROWS)), 0.6) for _ in range(3))
    assert np.mean([regret(taught(log), *latest) for log, *latest in worlds]) < 0.3


def by_arrival(outcomes, delay=2000):
    """Clicks come at once, and the others after a time-out."""
    return np.argsort(np.arange(len(outcomes)) + delay * (outcomes == 0), kind="stable")


@pytest.mark.parametrize("is_reward", [True, False])
def test_in_order_of_arrival(rng, is_reward):
    contexts = rng.normal(size=(ROWS, 3))
    log = logged(rng, contexts, contexts.argmax(axis=1))
    rows = by_arrival(log.reward)
    outcome = {"reward": log.reward[rows]} if is_reward else {"loss": 1 - log.reward[rows]}
    learner = taught(ocb.Log(contexts[rows], log.action[rows], actions=3, **outcome))
    rates = 1 - learner.expected_losses(contexts[:2000])
    assert rates.mean() == pytest.approx(log.reward.mean(), abs=0.015)
    assert regret(learner, contexts[:2000], contexts[:2000].argmax(axis=1)) < 0.25
