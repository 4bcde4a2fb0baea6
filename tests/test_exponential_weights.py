import numpy as np
import pytest
from numpy.testing import assert_allclose

import oraclecb as ocb
from oraclecb.oracles import ExponentialWeights
from tests.helpers import refused, spoiled
from tests.reference import explore
from tests.reference.scans import softmin


def aggregate(totals, predictions):
    weights = softmin(totals, 2)
    odds = weights @ np.exp(-2 * (1 - predictions) ** 2) / (weights @ np.exp(-2 * predictions**2))
    return 0.5 + np.log(odds) / 4


def total_regret(predictions, labels):
    """Square loss beyond the best predictor's; `predictions` is (rounds, predictors)."""
    learner, total = ocb.SquareCB(1, ExponentialWeights(predictions[..., None])), 0
    for row, label in enumerate(labels):
        total += (learner.expected_losses([row])[0, 0] - label) ** 2
        learner.learn(learner.choose(row), loss=label)
    return total - ((predictions - labels[:, None]) ** 2).sum(axis=0).min()


def test_the_worked_example():
    learner = ocb.SquareCB(1, ExponentialWeights([[[0.2], [0.6]]]))
    assert learner.expected_losses([0])[0, 0] == pytest.approx(0.415170, abs=1e-6)
    learner.learn(learner.choose(0), loss=1)
    assert learner.expected_losses([0])[0, 0] == pytest.approx(0.497729, abs=1e-6)


def test_the_worked_example_of_two_close_experts():
    regret = total_regret(np.tile([0, 0.01], (10_000, 1)), np.ones(10_000))
    assert regret == pytest.approx(0.3453, abs=1e-4)


def test_total_regret_never_exceeds_half_the_log_of_the_size(rng):
    swapping = np.tile([[0, 0.3], [0.3, 0]], (500, 1))
    assert total_regret(swapping, np.ones(1000)) <= np.log(2) / 2
    for size in 1, 3, 64:
        predictions = rng.integers(2, size=(300, size)).astype(float)
        for labels in predictions[:, -1], rng.random(300):
            assert total_regret(predictions, labels) <= np.log(size) / 2 + 1e-9


@pytest.mark.simd
@pytest.mark.parametrize("source", ["table", "weights", "function"])
@pytest.mark.parametrize("size", [1, 7, 33, 4099])
def test_every_round_matches_numpy(rng, source, size):
    weights, vectors = rng.normal(0.2, 0.3, (size, 3, 4)), rng.random((25, 4))
    table = np.einsum("gad,cd->cga", weights, vectors).clip(0, 1)
    oracle = {
        "table": {"table": table},
        "weights": {"weights": weights},
        "function": {"function": table.__getitem__, "size": size, "actions": 3},
    }[source]
    learner = ocb.SquareCB(3, ExponentialWeights(**oracle), "theory", horizon=25, seed=0)
    contexts, totals = vectors if source == "weights" else np.arange(25), np.zeros(size)
    for context, predictions in zip(contexts, table, strict=True):
        expected = aggregate(totals, predictions)
        assert_allclose(learner.expected_losses([context])[0], expected, atol=1e-9)
        decision, loss, weight = learner.choose(context), rng.random(), rng.uniform(0, 3)
        if size > 1:
            gamma = 4 * np.sqrt(3 * 25 / np.log(size))
            assert_allclose(decision.probabilities, explore.inverse_gap(expected, gamma), 1e-6)
        learner.learn(decision, loss=loss, weight=weight)
        totals += weight * (predictions[:, decision.index] - loss) ** 2


def test_bad_predictors():
    table = np.zeros((4, 3, 2))
    for value in np.nan, -0.1, 1.1:
        with refused("table", 2):
            ExponentialWeights(spoiled(table, 2, value))
    for bad in table[:, :0], table[0]:
        with refused("table"):
            ExponentialWeights(bad)
    for sources in {}, {"table": table, "weights": table}:
        with refused("exactly one", error=TypeError):
            ExponentialWeights(**sources)
    for answer in np.zeros((2, 3)), np.full((3, 2), np.nan):
        oracle = ExponentialWeights(function=lambda _, answer=answer: answer, size=3, actions=2)
        with refused("function"):
            ocb.SquareCB(2, oracle).choose()


def test_rounds_that_the_predictors_do_not_cover():
    oracle = ExponentialWeights(np.zeros((4, 3, 2)))
    with refused("context"):
        ocb.SquareCB(2, oracle).choose(4)
    with refused("actions"):
        ocb.SquareCB(3, oracle).choose(0)
    with refused("horizon"):
        ocb.SquareCB(2, oracle, "theory")
