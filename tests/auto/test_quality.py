"""What the default learns, on every SIMD path."""

import json

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb import _core
from tests.auto import problems
from tests.auto.problems import play
from tests.helpers import ROOT, output_of, regret_share


def mean_share(problem, rounds, rows=slice(None), worlds=4):
    shares = []
    for seed in range(worlds):
        rng = np.random.default_rng(seed)
        contexts, means = problem(rng, rounds)
        run = play(ocb.SquareCB(means.shape[1], seed=seed), rng, contexts, means)
        shares.append(regret_share(run, means, rows))
    return np.mean(shares)


@pytest.mark.simd
@pytest.mark.parametrize(
    ("problem", "rounds", "most"),
    [
        (problems.linear, 8000, 0.1),
        (problems.xor, 4000, 0.2),
        (problems.rings, 4000, 0.2),
        (problems.checkerboard, 6000, 0.35),
        (problems.clusters, 4000, 0.13),
        (problems.wide, 1500, 0.05),
        (problems.rare_clicks, 40_000, 0.2),
        (problems.no_context, 20_000, 0.1),
    ],
)
def test_regret_as_a_share_of_uniform_plays(problem, rounds, most):
    assert mean_share(problem, rounds) < most


@pytest.mark.simd
@pytest.mark.parametrize(
    ("problem", "worlds", "most"),
    [(problems.linear, 8, 0.15), (problems.xor, 8, 0.15), (problems.no_context, 40, 0.3)],
)
def test_it_follows_an_abrupt_change(problem, worlds, most):
    def changing(rng, rounds):
        contexts, means = problem(rng, rounds)
        means[5000:] = 1 - means[5000:]
        return contexts, means

    assert mean_share(changing, 7000, slice(6000, None), worlds=worlds) < most


def test_a_change_after_which_the_old_best_always_loses():
    def relabelled(rng, rounds):
        contexts, means = problems.clusters(rng, rounds, actions=10)
        means[3000:] = np.roll(means[3000:], 1, axis=1)
        return contexts, means.round()

    assert mean_share(relabelled, 5000, slice(4000, None), worlds=16) < 0.02


@pytest.mark.simd
@pytest.mark.parametrize("length", [100, 400, 3000])
def test_a_passing_outage_destroys_nothing(length):
    def interrupted(rng, rounds):
        contexts, means = problems.clusters(rng, rounds)
        means[5000 : 5000 + length] = 1
        return contexts, means

    after = mean_share(interrupted, 6000 + length, slice(5000 + length, None))
    assert after < 0.15  # starting afresh would give 0.6


@pytest.mark.simd
def test_a_common_context_does_not_crowd_rare_ones_out_of_the_neighbours():
    errors = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        points, labels = rng.normal(size=(200, 24)), rng.integers(4, size=200)
        points[0] = 0  # nearer to each rare point than the other rare ones are
        shown = np.where(rng.random(8000) < 0.8, 0, rng.integers(200, size=8000))
        run = ocb.simulate(ocb.SquareCB(4, seed=seed), points[shown], labels=labels[shown])
        errors.append(run.loss[4000:][shown[4000:] > 0].mean())
    assert np.mean(errors) < 0.062  # crowded out, 0.068


def shares_to_compare():
    chosen = problems.checkerboard, problems.clusters, problems.wide
    return [mean_share(problem, 2000, worlds=6) for problem in chosen]


@pytest.mark.parametrize("path", [path for path in _core.simd_paths() if path != _core.simd_path()])
def test_each_other_path_learns_as_well(path):
    script = f"import json, {__name__} as tests; print(json.dumps(tests.shares_to_compare()))"
    other = json.loads(output_of("-c", script, cwd=ROOT, ORACLECB_SIMD=path))
    np.testing.assert_allclose(other, shares_to_compare(), rtol=0, atol=0.02)
