"""Rankings and numbers from an interval keep the promises that single actions do."""

import copy
import functools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from tests.battery.samplers import INTERVALS, RANKINGS, SAMPLERS
from tests.helpers import NOT_FINITE, refused, reloaded, spoiled

ROWS, BAD = 40, 37


def over(samplers):
    return pytest.mark.parametrize("sampler", samplers, ids=lambda sampler: sampler.name)


each_sampler = over(SAMPLERS)
PLAIN = [each for each in SAMPLERS if each.case.name in ("SquareCB", "SquareCB-Ridge")]


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def through_json(decision):
    return ocb.Decision.from_json(decision.to_json())


@each_sampler
def test_single_and_batch_calls_agree(sampler):
    single, batched, contexts = sampler.trained(), sampler.trained(), sampler.contexts(ROWS)
    batch = sampler.decide_batch(batched, contexts)
    each = [sampler.decide(single, contexts[row : row + 1]) for row in range(ROWS)]
    assert [one._played() for one in each] == [one._played() for one in batch]
    rewards = sampler.rewards(batch, 0)
    batched.learn(batch, reward=rewards)
    for one, reward in zip(each, rewards, strict=True):
        single.learn(one, reward=reward)
    sampler.assert_same_future(single, batched)


@each_sampler
@pytest.mark.parametrize("duplicate", [pickled, reloaded])
def test_copies_continue_bit_for_bit_with_decisions_outstanding(sampler, duplicate):
    if sampler.case.in_python and duplicate is reloaded:
        duplicate = copy.deepcopy
    steady, copied = sampler.new(), sampler.new()
    for seed in range(8):
        contexts = sampler.contexts(7, seed)
        expected, found = (sampler.decide_batch(each, contexts) for each in (steady, copied))
        assert_array_equal(found.probabilities, expected.probabilities)
        copied = duplicate(copied)
        steady.learn(expected, reward=sampler.rewards(expected, seed))
        copied.learn(pickled(found), reward=sampler.rewards(found, seed))
    sampler.assert_same_future(steady, copied)


@each_sampler
def test_a_decision_teaches_the_same_after_json(sampler):
    direct, stored = sampler.trained(), sampler.trained()
    batch = sampler.decide_batch(direct, contexts := sampler.contexts(10))
    direct.learn(batch, reward=sampler.rewards(batch, 0))
    texts = [through_json(each) for each in sampler.decide_batch(stored, contexts)]
    stored.learn(texts, reward=sampler.rewards(batch, 0))
    sampler.assert_same_future(direct, stored)


@each_sampler
def test_bad_feedback_names_its_row_and_changes_nothing(sampler):
    learner = sampler.trained()
    batch = sampler.decide_batch(sampler.trained(), sampler.contexts(ROWS))
    good = sampler.rewards(batch, 0)
    for decisions in batch, list(batch):
        for value in np.inf, -1e-9, 1 + 1e-9:
            with refused("reward", BAD):
                learner.learn(decisions, reward=spoiled(good, BAD, value))
        for value in *NOT_FINITE, -1:
            with refused("weight", BAD):
                learner.learn(decisions, reward=good, weight=spoiled(np.ones(ROWS), BAD, value))
        with refused("reward"):
            learner.learn(decisions, reward=good[1:])
    foreign = sampler.decide(sampler.new(bounds=(0, 2)), sampler.contexts(1))
    with refused("decision", 1):
        learner.learn([batch[0], foreign], reward=good[:2])
    sampler.assert_same_future(learner, sampler.trained())


@over(PLAIN)
def test_a_bad_context_or_mask_names_its_row_and_changes_nothing(sampler):
    learner, contexts = sampler.trained(), sampler.contexts(ROWS)
    for value in NOT_FINITE:
        with refused("contexts", BAD):
            sampler.decide_batch(learner, spoiled(contexts, (BAD, 0), value))
    with refused("contexts"):
        sampler.decide_batch(learner, contexts[:, 1:])
    with refused("mask", BAD):
        sampler.decide_batch(
            learner, contexts, mask=spoiled(np.ones((ROWS, sampler.width), bool), BAD, False)
        )
    sampler.assert_same_future(learner, sampler.trained())


@over(PLAIN)
def test_dtype_and_layout_change_nothing(sampler):
    contexts = sampler.contexts(ROWS)
    expected = sampler.decide_batch(sampler.trained(), contexts).probabilities
    strided = np.repeat(contexts, 2, axis=1)[:, ::2]
    for other in contexts.astype(np.uint8), np.asfortranarray(contexts), strided, contexts.tolist():
        assert_array_equal(sampler.decide_batch(sampler.trained(), other).probabilities, expected)


@over(PLAIN)
def test_threads_lose_no_update(sampler):
    learner = sampler.new()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(functools.partial(sampler.play, learner, 70), range(4)))
    assert learner.rounds == 280


@over([each for each in RANKINGS if each.case.randomised])
def test_each_slot_is_drawn_with_the_probability_reported(sampler):
    learner, draws = sampler.trained(), 2000
    learner.min_probability = 0.05
    pages = sampler.decide_batch(learner, sampler.contexts(1)[np.zeros(draws, int)])
    assert (np.diff(np.sort(pages.indices, axis=1)) > 0).all()
    _, first, counts = np.unique(pages.indices, axis=0, return_index=True, return_counts=True)
    expected = draws * pages.probabilities[first].prod(axis=1)
    assert (abs(counts - expected) < 5 * np.sqrt(expected) + 3).all()


@over(INTERVALS)
def test_numbers_lie_in_available_cells_and_densities_integrate_to_one(sampler):
    learner, interval = sampler.trained(), sampler.interval
    batch = sampler.decide_batch(learner, sampler.contexts(ROWS), mask=interval.centers > 30)
    assert (batch.action > 29.5).all()
    assert (batch.action <= interval.high).all()
    assert_allclose(batch.probabilities.sum(axis=1), 1, rtol=0, atol=1e-12)
    shares = batch.probabilities[np.arange(ROWS), batch.index]
    assert_allclose(batch.density * (interval.high - interval.low) / sampler.width, shares)


@functools.cache
def late_rate(sampler, clicks_wait):
    """The mean reward of a learner whose zeros, or all outcomes, come 200 decisions late."""
    earned = []
    for seed in range(4):
        learner, waiting = sampler.new(seed), []
        for step in range(80):
            batch = sampler.decide_batch(learner, sampler.contexts(25, 100 * seed + step))
            rewards = sampler.rewards(batch, 100 * seed + step)
            late = (rewards.reshape(25, -1).sum(axis=1) == 0) | clicks_wait
            learner.learn(batch[~late], reward=rewards[~late])
            waiting.append((batch[late], rewards[late]))
            if step >= 8:
                learner.learn(waiting[step - 8][0], reward=waiting[step - 8][1])
            earned.append(sampler.chances(batch).mean())
    return np.mean(earned)


@over(PLAIN)
def test_clicks_at_once_and_no_clicks_after_a_time_out(sampler):
    assert late_rate(sampler, False) > 0.95 * late_rate(sampler, True)


@over(PLAIN)
@pytest.mark.parametrize("by", ["outcome", "feature"])
def test_a_sorted_log(sampler, by):
    logger = sampler.new()
    batch = sampler.decide_batch(logger, contexts := sampler.contexts(4000))
    rewards = sampler.rewards(batch, 0)
    log = ocb.Log.from_decisions(batch, reward=rewards)
    keys = contexts[:, 0] if by == "feature" else rewards.reshape(4000, -1).sum(axis=1)

    def rate(log):
        learner = sampler.new()
        learner.learn_log(log)
        return sampler.chances(sampler.decide_batch(learner, contexts[:500])).mean()

    assert rate(log[np.argsort(keys, kind="stable")]) > 0.93 * rate(log)


@each_sampler
def test_pending_survives_a_restart(sampler, tmp_path):
    steady, contexts = sampler.new(), sampler.contexts(12)
    with ocb.Pending(steady, timeout=5, path=tmp_path / "file") as pending:
        for now in range(12):
            decision = sampler.decide(pending, contexts[now : now + 1], now=now)
            if now % 3 == 0:
                assert pending.report(decision.id, reward=np.ones(sampler.shape), now=now)
        waiting, log = len(pending), pending.log()
    with ocb.Pending(resumed := sampler.new(), timeout=5, path=tmp_path / "file") as pending:
        assert (len(pending), resumed.rounds) == (waiting, steady.rounds)
        assert_array_equal(pending.log().action, log.action)
        assert_array_equal(pending.log().reward, log.reward)
