"""Estimates from a log whose rows were sorted."""

import functools

import numpy as np
import pytest

import oraclecb as ocb
from tests.logs.test_counts import ends

KEYS = {
    "action": lambda log: log.index,
    "clicks last": lambda log: log.reward,
    "clicks first": lambda log: -log.reward,
    "feature": lambda log: log.contexts[:, 0],
    "probability": lambda log: log.probability,
}


@functools.cache
def adaptive():
    """A log, and each action's click rate in each of its events."""
    rng = np.random.default_rng(0)
    contexts = rng.normal(size=(20_000, 3))
    rates = 0.6 / (1 + np.exp(-2 * contexts - [1, 0, -1]))
    logger = ocb.SquareCB(3, min_probability=0.1, seed=0)
    run = ocb.simulate(logger, contexts, rewards=rng.random(rates.shape) < rates)
    return ocb.Log.from_run(run), rates


@pytest.mark.parametrize("key", KEYS)
def test_each_actions_value(key):
    log, rates = adaptive()
    found = ocb.compare_actions(log[KEYS[key](log).argsort(kind="stable")])
    assert found.best == 0
    for action, each in found.estimates.items():
        assert each.low < rates[:, action].mean() < each.high


@pytest.mark.parametrize("key", list(KEYS)[:-1])
def test_a_replay(key):
    log, rates = adaptive()
    order = KEYS[key](log).argsort(kind="stable")
    found, plain = (ocb.replay(ocb.SquareCB(3, seed=0), each) for each in (log[order], log))
    assert ends(found.estimate) == pytest.approx(ends(plain.estimate), abs=0.025)
    # Its rows are still those of the log that it was given.
    earned = (found.probabilities * rates[order]).sum(axis=1).mean()
    assert earned == pytest.approx(found.estimate.value, abs=0.02)


@pytest.mark.parametrize("batches", [1, 3])
@pytest.mark.parametrize("slots", [(), (1,)], ids=["actions", "pages"])
def test_a_log_sorted_by_outcome_gives_what_it_would_in_order(rng, batches, slots):
    contexts, action = rng.normal(size=(12_000, 3)), rng.integers(3, size=12_000)
    reward = rng.random(12_000) < 1 / (1 + np.exp(-2 * contexts[np.arange(12_000), action]))
    found = []
    for order in np.arange(12_000), np.lexsort([reward, np.arange(12_000) * batches // 12_000]):
        columns = (each[order].reshape(-1, *slots) for each in (action, reward))
        log = ocb.Log(contexts[order], next(columns), probability=1 / 3, reward=next(columns))
        policy = np.eye(3)[contexts[order].argmax(axis=1)].reshape(-1, *slots, 3)
        found.append(ends(ocb.compare(policy, None, log)))
    assert found[1] == pytest.approx(found[0], abs=0.004)
