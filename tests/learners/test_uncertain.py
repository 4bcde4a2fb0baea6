"""LinUCB and Thompson sampling."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from oraclecb.oracles import SGD, Auto, ExponentialWeights, Logistic, Ridge
from tests.helpers import (
    NOT_FINITE,
    assert_distributions,
    linear_problem,
    random_mask,
    refused,
    regret_share,
)
from tests.python_oracles import Doubtful, Echo
from tests.reference import linear

each_kind = pytest.mark.parametrize("kind", [ocb.LinUCB, ocb.ThompsonSampling])


@pytest.mark.simd
@pytest.mark.parametrize("features", [1, 7, 8, 20])
def test_linucb_over_raw_ridge_is_the_textbook_one(rng, features):
    contexts, _, losses = linear_problem(rng, 120, features=features)
    mask, bandit = random_mask(rng, 120, 4), ocb.LinUCB(4, Ridge(standardize=False), 0.7, seed=0)
    played = np.full(120, -1)
    for t, x in enumerate(contexts[:, None]):
        bounds = np.full(4, np.inf)
        for a in np.flatnonzero(mask[t]):
            seen, outcomes = contexts[played == a], losses[played == a, a]
            [bounds[a]] = linear.ridge_solve(seen, outcomes, x) - 0.7 * linear.ridge_errors(seen, x)
        best, decision = bounds == bounds.min(), bandit.choose(x[0], mask=mask[t])
        assert_allclose(decision.probabilities, best / best.sum())
        played[t] = decision.index
        bandit.learn(decision, loss=losses[t, decision.index])


def test_linucb_shares_ties_between_bounds():
    bandit = ocb.LinUCB(3, Doubtful(), alpha=0.5)
    assert bandit.choose([0.25, 0.5, 0.5, 0, 0.5, 0.25]).probabilities.tolist() == [0.5, 0.5, 0]


@pytest.mark.simd
@pytest.mark.parametrize("actions", [2, 5, 19])
def test_thompson_plays_each_action_as_often_as_it_is_best(rng, actions):
    losses, errors = rng.uniform(0.4, 0.6, actions), rng.uniform(0.1, 0.5, actions)
    mask = np.arange(actions) != 3
    draws = np.where(mask, rng.normal(losses, 0.5 * errors, (100_000, actions)), np.inf)
    expected = np.bincount(draws.argmin(axis=1), minlength=actions) / len(draws)
    bandit = ocb.ThompsonSampling(actions, Doubtful(), alpha=0.5, seed=0)
    rounds = []
    for _ in range(300):
        decision = bandit.choose(np.append(losses, errors), mask=mask)
        rounds.append(decision.probabilities)
        bandit.learn(decision, loss=0.5)
    assert_allclose(np.mean(rounds, axis=0), expected, rtol=0, atol=0.015)


@pytest.mark.simd
@pytest.mark.parametrize(("samples", "taken"), [(1, 16), (16, 16), (40, 48), (4096, 4096)])
def test_thompsons_probabilities_are_shares_of_its_samples(rng, samples, taken):
    bandit = ocb.ThompsonSampling(5, Doubtful(), alpha=1, samples=samples)
    wins = bandit.probabilities(rng.random((30, 10))) * taken
    assert_allclose(wins, wins.round(), rtol=0, atol=1e-9)
    assert np.gcd.reduce(wins.round().astype(int), axis=None) == 1


@pytest.mark.simd
@each_kind
@pytest.mark.parametrize("alpha", [0, 1e-300, 0.5, 1e300])
def test_the_order_of_the_actions_does_not_matter(rng, kind, alpha):
    # Few levels, so that losses tie, with and without their errors.
    contexts = rng.choice([0, 0.25, 0.5], (200, 2, 6))
    mask, order = random_mask(rng, 200, 6), rng.permutation(6)
    bandit = kind(6, Doubtful(), alpha)
    p = bandit.probabilities(contexts.reshape(200, 12), mask=mask)
    assert_distributions(p)
    assert not p[~mask].any()
    shuffled = contexts[..., order].reshape(200, 12)
    got = bandit.probabilities(shuffled, order.tolist(), mask=mask[:, order])
    assert_array_equal(got, p[:, order])


def test_thompson_treats_actions_alike_that_the_model_does():
    bandit = ocb.ThompsonSampling(4, Doubtful(), alpha=1)
    p = bandit.choose([0.5, 0.4, 0.5, 0.5, 0.2, 0.2, 0.2, 0.2]).probabilities
    assert 0 < p[0] == p[2] == p[3] < p[1]


@each_kind
@pytest.mark.parametrize("oracle", [Ridge, SGD, Logistic, Auto])
def test_they_learn_over_every_oracle_with_an_uncertainty(kind, oracle):
    shares = []
    for seed in range(10):
        contexts, means, losses = linear_problem(np.random.default_rng(seed), 4000)
        run = ocb.simulate(kind(4, oracle(), seed=seed), contexts, losses=losses, means=means)
        shares.append(regret_share(run, means))
    assert np.mean(shares) < 0.25


@each_kind
def test_an_oracle_without_uncertainty_is_refused(kind):
    for oracle in Echo(), ExponentialWeights(np.zeros((1, 1, 2))):
        with refused("uncertainty", error=TypeError):
            kind(2, oracle)


@each_kind
@pytest.mark.parametrize("errors", [[0.1], [0.1] * 3, *([0.1, bad] for bad in (-1, *NOT_FINITE))])
def test_a_bad_uncertainty_is_refused(kind, errors):
    oracle = Echo()
    oracle.uncertainty = lambda context, actions: errors
    with refused("uncertainty"):
        kind(2, oracle).choose([0.5, 0.5])


@pytest.mark.parametrize(
    ("setting", "value"),
    [("alpha", -1), ("alpha", "theory"), ("samples", 0), ("samples", 4097), ("samples", 1.5)],
)
def test_bad_settings_are_refused_at_construction_and_later(setting, value):
    with refused(setting, error=(TypeError, ValueError)):
        ocb.ThompsonSampling(2, **{setting: value})
    with refused(setting, error=(TypeError, ValueError)):
        setattr(ocb.ThompsonSampling(2), setting, value)
