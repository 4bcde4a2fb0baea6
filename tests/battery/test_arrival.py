"""The order in which outcomes arrive, their weights and a few wild values do no harm.

Each pattern is compared with the same stream in plain order and with the same delay. Regret is a
share of uniform play's, and is averaged over worlds.
"""

import functools
from dataclasses import replace

import numpy as np
import pytest

import oraclecb as ocb
from tests.battery.case import ACTIONS, nothing
from tests.battery.cases import CASES

ROUNDS = 3000
# The rates of a click on the right action, and on the others.
RIGHT, WRONG = 0.5, 0.1


def without_contexts(case):
    return replace(case, name=f"{case.name}-no-context", contexts=nothing)


PATIENT = [case for case in CASES if "forgetful" not in case.name]
PATIENT += [
    without_contexts(case)
    for case in PATIENT
    if case.has_features and not case.fixed_features and case.name != "SquareCB"
]
each_case = pytest.mark.parametrize("case", PATIENT, ids=lambda case: case.name)


@functools.cache
def world(case, seed):
    """Contexts, each action's chance of a click, and the clicks."""
    rng = np.random.default_rng(seed)
    contexts, best = case.labelled(rng, ROUNDS)
    chances = np.where(np.arange(ACTIONS) == best[:, None], RIGHT, WRONG)
    return contexts, chances, (rng.random(chances.shape) < chances).astype(float)


def regret(chances, played):
    gaps = RIGHT - chances
    return gaps[np.arange(len(played)), played].mean() / gaps.mean()


@functools.cache
def regret_in(play, case, pattern, seed):
    """`play(learner, contexts, clicks, pattern)` gives the actions to be judged."""
    contexts, chances, clicks = world(case, seed)
    return regret(chances, play(case.new(seed=seed), contexts, clicks, pattern))


def assert_harmless(play, case, pattern, plain, most=0.05):
    """One world is noisy, so more are played unless the first few are well within the limit."""

    def harm(worlds):
        return np.mean(
            [
                regret_in(play, case, pattern, seed) - regret_in(play, case, plain, seed)
                for seed in range(worlds)
            ]
        )

    assert harm(3) < most / 2 or harm(12) < most / 2 or harm(48) < most


def batches(learner, contexts, clicks, size):
    for start in range(0, ROUNDS, size):
        decisions = learner.choose_batch(contexts[start : start + size])
        yield decisions, clicks[np.arange(start, start + size), decisions.index]


def with_a_time_out(learner, contexts, clicks, clicks_wait):
    size, delay = 25, 200
    played, waiting = [], []
    for decisions, rewards in batches(learner, contexts, clicks, size):
        played.extend(decisions.index)
        late = (rewards == 0) | clicks_wait
        learner.learn(decisions[np.flatnonzero(~late)], reward=1)
        waiting.append((decisions[np.flatnonzero(late)], rewards[late]))
        if len(waiting) > delay // size:
            decisions, rewards = waiting.pop(0)
            learner.learn(decisions, reward=rewards)
    return played


@each_case
def test_clicks_at_once_and_no_clicks_after_a_time_out(case):
    assert_harmless(with_a_time_out, case, False, True)


ORDERS = {
    "time": lambda actions, rewards: np.arange(len(actions)),
    "clicks first": lambda actions, rewards: np.argsort(-rewards, kind="stable"),
    "clicks last": lambda actions, rewards: np.argsort(rewards, kind="stable"),
    "action": lambda actions, rewards: np.argsort(actions, kind="stable"),
}
each_order = pytest.mark.parametrize("order", list(ORDERS)[1:])


def in_sorted_batches(learner, contexts, clicks, order):
    played = []
    for decisions, rewards in batches(learner, contexts, clicks, 250):
        played.extend(decisions.index)
        rows = ORDERS[order](decisions.index, rewards)
        learner.learn(decisions[rows], reward=rewards[rows])
    return played


@each_case
@each_order
def test_sorted_batches(case, order):
    assert_harmless(in_sorted_batches, case, order, "time")


def learned_repeatedly(learner, contexts, clicks, times):
    played = []
    for decisions, rewards in batches(learner, contexts, clicks, 25):
        played.extend(decisions.index)
        rows = np.arange(len(rewards)).repeat(times)
        learner.learn(decisions[rows], reward=rewards[rows])
    return played


@each_case
def test_each_outcome_twice(case):
    assert_harmless(learned_repeatedly, case, 2, 1, most=0.1)


def thinned(actions, rewards):
    """One no-click in two is kept, with the weight 2."""
    rows = np.flatnonzero((rewards > 0) | (np.arange(len(rewards)) % 2 == 0))
    return rows, 2 - rewards[rows]


def after_a_log(learner, contexts, clicks, order):
    actions = np.random.default_rng(99).integers(ACTIONS, size=ROUNDS)
    rewards = clicks[np.arange(ROUNDS), actions]
    if order == "thinned":
        rows, weights = thinned(actions, rewards)
    elif order == "as few rows":
        rows, weights = np.arange(len(thinned(actions, rewards)[0])), None
    else:
        rows, weights = ORDERS[order](actions, rewards), None
    facts = {"probability": 1 / ACTIONS, "reward": rewards[rows], "weight": weights}
    learner.learn_log(ocb.Log(contexts[rows], actions[rows], **facts, actions=ACTIONS))
    return learner.predict(contexts[:500])


@each_case
@each_order
def test_a_sorted_log(case, order):
    assert_harmless(after_a_log, case, order, "time")


@each_case
def test_a_thinned_log(case):
    assert_harmless(after_a_log, case, "thinned", "as few rows")


def with_wild_values(learner, contexts, clicks, kind):
    contexts = contexts.copy()
    if kind == "placeholder":
        contexts[50::100, 0] = 99999
    elif kind == "first":
        contexts[0, 0] = 1e9
    return ocb.simulate(learner, contexts, rewards=clicks).index


@pytest.mark.parametrize(
    "case",
    [case for case in PATIENT if case.has_features and case.feature_units],
    ids=lambda case: case.name,
)
@pytest.mark.parametrize("kind", ["placeholder", "first"])
def test_a_few_wild_values(case, kind):
    assert_harmless(with_wild_values, case, kind, "none")
