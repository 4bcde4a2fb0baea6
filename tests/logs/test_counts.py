"""Estimates from a table of counts."""

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.evaluation._counts import is_table_of_counts

RATES = np.array([[0.03, 0.05, 0.04], [0.2, 0.1, 0.02], [0.01, 0.02, 0.3], [0.1, 0.1, 0.1]])
LOGGER = np.array([0.6, 0.3, 0.1])


def events(rng, rows, segments):
    segment, action = rng.integers(segments, size=rows), rng.choice(3, rows, p=LOGGER)
    return np.c_[segment, action, rng.random(rows) < RATES[segment, action]]


def as_log(rows, weight=None, **options):
    segment, action, reward = rows.T
    contexts = [{"segment": f"s{each}"} for each in segment]
    columns = {"probability": LOGGER[action], "reward": reward, "weight": weight}
    return ocb.Log(contexts, action, **columns, **options)


def as_table(rng, rows, **options):
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    order = rng.permutation(len(counts))
    return as_log(distinct[order], counts[order], **options)


def best(context):
    return int(RATES[int(context["segment"][1])].argmax())


def ends(estimate):
    return [estimate.low, estimate.value, estimate.high]


@pytest.mark.simd
@pytest.mark.parametrize("segments", [1, 4])
@pytest.mark.parametrize("method", ["ips", "snips"])
def test_a_table_gives_the_interval_of_its_events(rng, segments, method):
    rows = events(rng, 20_000, segments)
    both = as_table(rng, rows), as_log(rows)
    counted, listed = (ocb.evaluate(best, log, method=method) for log in both)
    assert ends(counted) == pytest.approx(ends(listed))
    assert counted.ess == pytest.approx(listed.ess)
    counted, listed = (ocb.compare(best, None, log, method="ips", anytime=True) for log in both)
    assert ends(counted) == pytest.approx(ends(listed))


@pytest.mark.parametrize("segments", [1, 4])
@pytest.mark.parametrize("oracle", [None, ocb.oracles.Ridge()], ids=["default", "ridge"])
def test_a_model_adds_no_bias_to_a_table(rng, segments, oracle):
    truth = RATES[:segments].max(axis=1).mean()
    tables = (as_table(rng, events(rng, 30_000, segments)) for _ in range(20))
    found = [ocb.evaluate(best, table, oracle=oracle) for table in tables]
    assert sum(each.low < truth < each.high for each in found) >= 17
    assert max(each.high - each.low for each in found) < 0.04


@pytest.mark.parametrize("segments", [1, 4])
def test_the_best_action_of_a_table(rng, segments):
    found = ocb.compare_actions(as_table(rng, events(rng, 500_000, segments)))
    truth = RATES[:segments].mean(axis=0)
    assert found.best == truth.argmax()
    assert all(each.low < truth[action] < each.high for action, each in found.estimates.items())


@pytest.mark.parametrize("rows", [12, 30, 100, 3000])
@pytest.mark.parametrize("segments", [1, 4])
def test_a_thinned_log_is_not_taken_for_a_table(rng, rows, segments):
    for _ in range(50):
        kept = events(rng, rows, segments)
        kept[:, 2] = rng.integers(2, size=rows)
        assert not is_table_of_counts(as_log(kept, np.where(kept[:, 2], 1, 20)))


def test_a_random_part_of_a_table_is_not_one(rng):
    rows = np.array([(cell, 0, click) for cell in range(200) for click in (0, 1)])
    table = as_log(rows, rng.poisson(np.where(rows[:, 2], 5, 200)) + 1)
    assert is_table_of_counts(table)
    assert is_table_of_counts(table[:100])
    assert not any(is_table_of_counts(table[rng.random(400) < 0.8]) for _ in range(20))


def test_one_hot_rows_are_told_apart(rng):
    segment, action, reward = np.indices((12, 3, 2)).reshape(3, -1)
    weight = rng.integers(1, 500, size=len(action))
    assert is_table_of_counts(ocb.Log(np.eye(12)[segment], action, reward=reward, weight=weight))


def test_rows_with_fractions_or_groups_are_not_counts(rng):
    rows, counts = np.unique(events(rng, 5000, 4), axis=0, return_counts=True)
    assert is_table_of_counts(as_log(rows, counts))
    assert not is_table_of_counts(as_log(rows, counts + 0.5))
    assert not is_table_of_counts(as_log(rows, counts, group="segment"))


def test_a_table_cannot_be_replayed(rng):
    with pytest.raises(ValueError, match="table of counts"):
        ocb.replay(ocb.SquareCB(3), as_table(rng, events(rng, 5000, 4)))
