import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits

import oraclecb as ocb
from oraclecb.policies import Regression
from tests.helpers import random_mask, refused
from tests.reference.linear import with_intercept


def predicted_costs(contexts, costs, queries, penalty):
    mean, deviation = contexts.mean(axis=0), contexts.std(axis=0)
    rows, z = (with_intercept((each - mean) / deviation) for each in (contexts, queries))
    return z @ np.linalg.solve(rows.T @ rows + penalty * np.eye(rows.shape[1]), rows.T @ costs)


@pytest.mark.simd
@pytest.mark.parametrize(
    ("rows", "width", "actions"), [(20, 1, 2), (255, 15, 3), (257, 16, 17), (700, 40, 70)]
)
@pytest.mark.parametrize("penalty", [0.01, 300])
def test_the_policy_takes_the_least_ridge_prediction(rng, rows, width, actions, penalty):
    contexts = (rng.random((rows, width)) + 3) * 10 ** rng.uniform(-3, 3, width)
    costs, mask = rng.normal(size=(rows, actions)) + 50, random_mask(rng, rows, actions)
    policy = Regression(actions, penalty)(contexts, costs)
    expected = predicted_costs(contexts, costs, contexts, penalty)
    for available, chosen in (True, policy(contexts)), (mask, policy(contexts, mask)):
        allowed = np.where(available, expected, np.inf)
        assert (allowed[np.arange(rows), chosen] < allowed.min(axis=1) + 1e-4).all()


FORMS = {
    "integers": lambda groups, sizes: 5 * groups,
    "dicts": lambda groups, sizes: [
        {"group": f"g{group}", "size": size} for group, size in zip(groups, sizes, strict=True)
    ],
    "frame": lambda groups, sizes: pd.DataFrame(
        {"group": np.array(list("abc"))[groups], "size": sizes}
    ),
    "sparse": lambda groups, sizes: sparse.csr_array(np.eye(3, 900)[groups]),
    "duplicates": lambda groups, sizes: np.tile(np.eye(3)[groups], 20),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_kind_of_context(rng, form):
    groups = rng.integers(3, size=600)
    contexts = form(groups, 1e6 * rng.random(600))
    assert_array_equal(Regression(3)(contexts, 1 - np.eye(3)[groups])(contexts), groups)
    for learner in (
        ocb.ILOVETOCONBANDITS(3, seed=0),
        ocb.EpsilonGreedy(3, Regression(3), seed=0),
        ocb.Cover(3, seed=0),
    ):
        ocb.simulate(learner, contexts, labels=groups)
        assert_array_equal(learner.predict(contexts), groups)


@pytest.mark.simd
def test_a_solution_is_what_is_played_and_outlives_its_learner(rng):
    contexts, mask = rng.normal(size=(900, 3)), random_mask(rng, 900, 5)
    losses = rng.random((900, 5)) < 0.5 + 0.1 * np.sign(contexts[:, :1]) * np.arange(-2, 3)
    learner = ocb.ILOVETOCONBANDITS(5, seed=0)
    ocb.simulate(learner, contexts, losses=losses, mask=mask)
    solution, played = learner.solution, learner.probabilities(contexts, mask=mask)
    assert solution.slack_a >= 0
    assert solution.slack_b >= -5e-6
    assert len(solution.policies) > 1
    ocb.simulate(learner, contexts, losses=~losses)

    solution = pickle.loads(pickle.dumps(solution))
    shares = solution.leftover * np.eye(5)[solution.leader(contexts, mask)]
    for policy, weight in zip(solution.policies, solution.weights, strict=True):
        shares += weight * np.eye(5)[policy(contexts, mask)]
    floor = solution.rho * mask / mask.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(played, floor + (1 - solution.rho) * shares, rtol=1e-12)


@pytest.mark.parametrize(("build", "limit"), [(ocb.Cover, 0.25), (ocb.ILOVETOCONBANDITS, 0.3)])
def test_digits(rng, build, limit):
    images, digits = load_digits(return_X_y=True)
    order = rng.permutation(len(digits))
    assert ocb.simulate(build(10, seed=0), images[order], labels=digits[order]).mean_loss < limit


def test_refusals():
    with refused("penalty"):
        Regression(3, penalty=0)
    with refused("sparse rows"):
        ocb.ILOVETOCONBANDITS(3).choose(np.zeros(2001))
    with refused("contexts"):
        Regression(2)(np.zeros((0, 3)), np.zeros((0, 2)))
    with refused("context"):
        Regression(2)(np.eye(2), np.eye(2))(np.eye(3))
    with refused("actions"):
        ocb.ILOVETOCONBANDITS(None)


@pytest.mark.parametrize("kind", [ocb.Cover, ocb.ILOVETOCONBANDITS])
def test_a_category_too_rare_for_its_own_column_is_learned(rng, kind):
    shop, best = rng.integers(300, size=16_000), rng.integers(2, size=300)
    contexts, learner = [{"shop": f"s{each}"} for each in shop], kind(2, seed=0)
    ocb.simulate(learner, contexts, labels=best[shop])
    for each in learner, pickle.loads(pickle.dumps(learner)):
        assert (each.predict(contexts[:2000]) == best[shop[:2000]]).mean() > 0.9


def test_ids_that_never_recur_take_no_columns():
    sizes = []
    for values in 10**9, 300:
        learner = ocb.Cover(2, seed=0)
        contexts = [{"id": f"u{row % values}", "x": row % 7} for row in range(4000)]
        ocb.simulate(learner, contexts, labels=np.arange(4000) % 2)
        sizes.append(len(pickle.dumps(learner)))
    assert sizes[0] < 200_000 < 400_000 < sizes[1]
