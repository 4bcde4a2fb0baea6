"""What the built-in oracles make of named features."""

import pickle

import numpy as np
import pandas as pd
import pytest

import oraclecb as ocb
from tests.helpers import each_regressor, linear_problem, regret_share

pytestmark = each_regressor


def late_loss(bandit, contexts, labels):
    return ocb.simulate(bandit, contexts, labels=labels).loss[-len(labels) // 4 :].mean()


def test_integers_are_categories(rng, oracle):
    # No line through the numbers would fit these labels.
    contexts = rng.integers(12, size=3000)
    assert late_loss(ocb.SquareCB(3, oracle(), seed=0), contexts, contexts % 3) < 0.1


@pytest.mark.parametrize("values", [[None, 0.0], [np.nan, 3.0, None, -3.0], [None, "a"]], ids=str)
def test_being_missing_is_learned(rng, oracle, values):
    picks = rng.integers(len(values), size=1000)
    contexts = [{"x": values[pick], "noise": rng.random()} for pick in picks]
    assert late_loss(ocb.SquareCB(2, oracle(), seed=0), contexts, picks % 2) < 0.1


@pytest.mark.parametrize("late", [{"new": 2.5}, {"city": "new"}, {"flat": 2}], ids=str)
def test_a_late_key_category_or_change_is_learned(rng, oracle, late):
    bandit = ocb.SquareCB(2, oracle(), seed=0)
    usual = [{"city": "abc"[pick], "flat": 1} for pick in rng.integers(3, size=3000)]
    ocb.simulate(bandit, usual[:1000], losses=rng.integers(2, size=(1000, 2)))
    labels = rng.integers(2, size=3000)
    contexts = [x | late if label else x for x, label in zip(usual, labels, strict=True)]
    assert late_loss(bandit, contexts, labels) < 0.1


@pytest.mark.parametrize("users", [500, 10**9])
def test_ids_do_not_crowd_out_a_later_key(rng, oracle, users):
    def frame(rows):
        return pd.DataFrame({name: rng.integers(users, size=rows).astype(str) for name in "ab"})

    bandit = ocb.SquareCB(2, oracle(), seed=0)
    ocb.simulate(bandit, frame(10_000), losses=rng.integers(2, size=(10_000, 2)))
    # Far from 0, so that only a standardised column can use it.
    signal = rng.choice([-1, 1], 6000) * rng.uniform(0.5, 1, 6000)
    assert late_loss(bandit, frame(6000).assign(late=1e6 + signal), (signal > 0) * 1) < 0.15


def test_ids_that_never_recur_keep_the_model_bounded(rng, oracle):
    bandit, sizes = ocb.SquareCB(2, oracle(), seed=0), []
    for part in range(2):
        contexts = [{f"{part} {row}": [1] * 100} for row in range(2500)]
        ocb.simulate(bandit, contexts, labels=rng.integers(2, size=2500))
        sizes.append(len(pickle.dumps(bandit)))
    assert sizes[1] < 1.05 * sizes[0] < 50e6


def test_units_do_not_matter(oracle):
    times = 1.7e9 + 60.0 * np.arange(4000)

    def share(reshape):
        shares = []
        for seed in range(10):
            contexts, means, losses = linear_problem(np.random.default_rng(seed), 4000)
            frame = reshape(pd.DataFrame(contexts, columns=list("abcde")))
            bandit = ocb.SquareCB(4, oracle(), seed=seed)
            run = ocb.simulate(bandit, frame, losses=losses, means=means)
            shares.append(regret_share(run, means))
        return np.mean(shares)

    plain = share(lambda x: x)
    assert plain < 0.4
    assert share(lambda x: x * [1e6, 1e-6, 1, 1, 1] + [0, 0, 1e9, 0, 0]) < plain + 0.1
    assert share(lambda x: x.assign(at=times, again=times, constant=1e9)) < plain + 0.1
