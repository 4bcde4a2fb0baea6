"""How well the learners learn."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.oracles import SGD, Ridge
from tests.helpers import linear_problem

DATA = os.environ.get("ORACLECB_DATA")


@pytest.mark.parametrize(
    "settings",
    [{}, {"distribution": "log_barrier"}, {"oracle": Ridge(vaw=True)}, {"oracle": SGD()}],
    ids=str,
)
def test_average_regret_falls_about_as_one_over_root_n(settings):
    horizons, regrets = np.array([2000, 8000, 32_000]), []
    for seed in range(8):
        contexts, means, losses = linear_problem(np.random.default_rng(seed), horizons[-1])
        bandit = ocb.SquareCB(4, seed=seed, **settings)
        run = ocb.simulate(bandit, contexts, losses=losses, means=means)
        regrets.append(np.cumsum(run.expected_loss - means.min(axis=1))[horizons - 1] / horizons)
    slope = np.polyfit(np.log(horizons), np.log(np.mean(regrets, axis=0)), 1)[0]
    assert slope < -0.42


@pytest.mark.parametrize(("rule", "factor"), [("inverse_gap", 2 * 4), ("log_barrier", 4 - 1)])
def test_theory_settings_keep_their_regret_bounds(rng, rule, factor):
    rounds = 100_000
    contexts, means, losses = linear_problem(rng, rounds)
    # The bound of Vovk, Azoury and Warmuth for four models of six weights, with |theta| <= 1/2.
    bound = 4 * (1 / 4 + 6 / 4 * np.log(1 + rounds)) / rounds
    oracle = Ridge(standardize=False, vaw=True)
    bandit = ocb.SquareCB(4, oracle, "theory", regret_bound=bound, distribution=rule, seed=0)
    run = ocb.simulate(bandit, contexts, losses=losses, means=means)
    assert run.regret() < np.sqrt(factor * bound) < means.mean() - means.min(axis=1).mean()


@pytest.fixture(scope="module")
def public_sets():
    """The features, labels and peers' losses of each set."""
    if not DATA:
        pytest.skip("ORACLECB_DATA does not name the folder of public sets")
    sets = []
    for name, peers in json.loads(Path(DATA, "peer_losses.json").read_text()).items():
        with np.load(Path(DATA, f"{name}.npz")) as arrays:
            sets.append((arrays["X"], arrays["y"], peers))
    return sets


def loss_on(x, y, oracle=None):
    return ocb.simulate(ocb.SquareCB(int(y.max()) + 1, oracle, seed=0), x, labels=y).mean_loss


@pytest.mark.parametrize(
    ("kind", "peer", "most"), [(Ridge, "vw_best", 0.8), (SGD, "vw_default", 0.9)]
)
def test_loss_on_the_public_sets_against_vowpal_wabbit(public_sets, kind, peer, most):
    narrow = (each for each in public_sets if each[0].shape[1] < 300)
    ratios = [loss_on(x, y, kind()) / peers[peer] for x, y, peers in narrow]
    assert len(ratios) == 11
    assert np.exp(np.log(ratios).mean()) <= most


@pytest.mark.simd
def test_the_default_beats_tuned_peers_on_the_public_sets(public_sets):
    rows = [(loss_on(x, y), peers["vw_best"], peers["best_peer"]) for x, y, peers in public_sets]
    ours, wabbit, best = np.transpose(rows)
    assert len(ours) == 13
    assert np.exp(np.log(ours / wabbit).mean()) <= 0.5
    assert np.exp(np.log(ours / best).mean()) <= 0.85
    np.testing.assert_array_less(ours, 1.1 * best + 0.003)
