"""Where one quick model answers alone, the default chooses as the whole ensemble would."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oraclecb as ocb
from tests.auto import problems
from tests.auto.problems import play

ACTIONS = 4


def answered_quickly(bandit, contexts):
    """Such a round gives one forecast to all but its favourite."""
    forecasts = bandit.choose_batch(contexts).probabilities
    return np.ptp(np.sort(forecasts)[:, :-1], axis=1) < 1e-3 * forecasts.min(axis=1)


@pytest.fixture
def world(rng):
    """A learner that has settled on clear clusters, and more rounds of them."""
    contexts, means = problems.clusters(rng, 14_000, ACTIONS)
    contexts += rng.normal(size=contexts.shape)
    means = np.where(means < 0.5, 0.0, 1.0)
    bandit = ocb.SquareCB(ACTIONS, seed=0)
    play(bandit, rng, contexts[:6000], means[:6000])
    return bandit, contexts[6000:], means[6000:]


def test_clear_rounds_are_answered_quickly_and_alike(world):
    bandit, contexts, _ = world
    quick = contexts[answered_quickly(bandit, contexts)]
    assert len(quick) > 0.3 * len(contexts)
    losses = bandit.expected_losses(quick)
    assert np.mean(bandit.probabilities(quick).argmax(axis=1) == losses.argmin(axis=1)) > 0.995
    # An estimate that is asked for is always the ensemble's own.
    assert len(np.unique(losses.min(axis=1))) > 0.9 * len(losses)


@pytest.mark.parametrize("rates", [(0.02, 0.03, 0.04, 0.1), (0.9, 0.93, 0.95, 0.97)])
def test_close_rivals_are_left_to_the_ensemble(rng, rates):
    contexts, bandit = rng.normal(size=(20_000, 3)), ocb.SquareCB(ACTIONS, seed=0)
    play(bandit, rng, contexts, 1 - np.tile(rates, (len(contexts), 1)))
    assert not answered_quickly(bandit, contexts[:1000]).any()


def test_a_change_is_followed(rng, world):
    bandit, contexts, means = world
    changed = np.roll(means, 1, axis=1)
    old, fresh = (play(b, rng, contexts, changed) for b in (bandit, ocb.SquareCB(ACTIONS, seed=0)))
    assert old.loss.sum() < fresh.loss.sum() + 100


def test_a_new_action_is_tried_at_once(world):
    bandit, contexts, _ = world
    plays = 0
    for x in contexts[:500]:
        decision = bandit.choose(x, ACTIONS + 1)
        plays += decision.action == ACTIONS
        bandit.learn(decision, loss=0.0 if decision.action == ACTIONS else 0.5)
    assert plays > 400


def test_a_ranking_orders_all_the_actions(world):
    bandit, contexts, _ = world
    contexts = contexts[answered_quickly(bandit, contexts)][:200]
    seconds = [bandit.rank(x, k=2).actions[1] for x in contexts]
    # Had the others tied, a third of these would match.
    assert np.mean(seconds == bandit.expected_losses(contexts).argsort(axis=1)[:, 1]) > 0.6


def test_other_calls_between_a_choice_and_its_outcome_change_nothing(rng, world):
    prompt, contexts, means = world
    busy, losses = copy.deepcopy(prompt), 1.0 * (rng.random(means.shape) < means)
    for x, row in zip(contexts[:1500], losses, strict=False):
        decision, same = prompt.choose(x), busy.choose(x)
        assert_array_equal(decision.probabilities, same.probabilities)
        busy.expected_losses([-x])
        prompt.learn(decision, loss=row[decision.index])
        busy.learn(same, loss=row[same.index])


@pytest.mark.parametrize("gamma", ["auto", 300])
def test_its_own_log_teaches_a_copy_the_same(rng, gamma):
    contexts, means = problems.clusters(rng, 5000, ACTIONS)
    contexts += rng.normal(size=contexts.shape)
    bandit, student = (ocb.SquareCB(ACTIONS, gamma=gamma, seed=0) for _ in range(2))
    run = ocb.simulate(bandit, contexts, losses=means.round())
    facts = {"probability": run.probability, "loss": run.loss, "actions": ACTIONS}
    student.learn_log(ocb.Log(contexts, run.index, **facts))
    np.testing.assert_allclose(student.probabilities(contexts), bandit.probabilities(contexts))
