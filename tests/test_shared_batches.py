"""Batches that are shared among threads, or worked out in blocks, equal single calls."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.oracles import SGD, Auto, BoostedTrees, Logistic, Ridge
from tests.helpers import forks, in_a_fork, random_mask, refused, spoiled

ACTIONS, FEATURES = 7, 30
ITEMS = dict(enumerate(np.random.default_rng(1).normal(size=(ACTIONS, 3))))
# With enough rows for a batch to pay for replicas.
LEARNERS = {
    "Auto": (lambda: ocb.SquareCB(ACTIONS, Auto(), seed=0), 8000),
    "trees": (lambda: ocb.SquareCB(ACTIONS, BoostedTrees(), seed=0), 10_000),
    "items": (lambda: ocb.SquareCB(ITEMS, Auto(), seed=0), 3000),
    "SGD": (lambda: ocb.SquareCB(ACTIONS, SGD(), seed=0, min_probability=0.05), 20_000),
    "Ridge": (lambda: ocb.SquareCB(ACTIONS, Ridge(), seed=0, bounds=None), 20_000),
    "Logistic": (lambda: ocb.Softmax(ACTIONS, Logistic(), seed=0), 10_000),
    "VAW": (lambda: ocb.SquareCB(ACTIONS, Ridge(vaw=True), seed=0), 5000),
    "LinUCB": (lambda: ocb.LinUCB(ACTIONS, Ridge(), seed=0), 5000),
    "Thompson": (lambda: ocb.ThompsonSampling(ACTIONS, Ridge(), seed=0), 3000),
    "FALCON": (lambda: ocb.FALCON(ACTIONS, Ridge(), seed=0), 20_000),
    "Cover": (lambda: ocb.Cover(ACTIONS, seed=0), 10_000),
    "Interval": (lambda: ocb.SquareCB(ocb.Interval(0, 7), seed=0), 3000),
}


def teach(learner, contexts, rng):
    """In an order that leaves some outcomes held back until the next prediction."""
    decisions = [learner.choose(context) for context in contexts]
    for row in rng.permutation(len(decisions))[3:]:
        is_right = (decisions[row].action < 3) == (contexts[row][0] > 0)
        learner.learn(decisions[row], reward=0.8 * is_right + 0.2 * rng.random())


def trained(name, rng):
    learner = LEARNERS[name][0]()
    for _ in range(6):
        teach(learner, rng.normal(size=(100, FEATURES)), rng)
    return learner, rng.normal(size=(LEARNERS[name][1], FEATURES))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_batch_is_its_single_calls_at_any_thread_count(name, rng, set_threads):
    learner, contexts = trained(name, rng)
    alone = copy.deepcopy(learner)
    singles = [alone.choose(context) for context in contexts]
    for count in 1, 3:
        set_threads(count)
        shared = copy.deepcopy(learner)
        decisions = shared.choose_batch(contexts)
        assert decisions.action.tolist() == [each.action for each in singles]
        assert (decisions.probabilities == [each.probabilities for each in singles]).all()
        assert pickle.dumps(shared) == pickle.dumps(alone)
        assert (shared.probabilities(contexts) == decisions.probabilities).all()
        assert shared.predict(contexts)[-40:].tolist() == alone.predict(contexts[-40:]).tolist()


@pytest.mark.simd
@pytest.mark.parametrize("oracle", [SGD, Ridge, Logistic])
@pytest.mark.parametrize(("features", "actions"), [(24, 1), (31, 3), (32, 4), (70, 9), (129, 37)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_blocks_of_rows_sum_as_single_rows_do(oracle, features, actions, dtype, rng):
    contexts = rng.normal(size=(701, features)).astype(dtype)
    for learner in ocb.SquareCB(actions, oracle()), ocb.LinUCB(actions, oracle()):
        ocb.simulate(learner, contexts[:200], losses=rng.random((200, actions)))
        offered = [*range(actions, -1, -1)]  # one of them has no model
        for ask in learner.expected_losses, learner.probabilities:
            singles = np.vstack([ask(context[None], offered) for context in contexts])
            assert (ask(contexts, offered) == singles).all()
            assert (ask(np.asfortranarray(contexts), offered) == singles).all()


def test_rankings_keys_masks_and_dicts(rng, set_threads):
    learner = ocb.SquareCB(ACTIONS, seed=0)
    contexts = [{"x": x, "user": str(int(40 * x))} for x in rng.random(4000).tolist()]
    ocb.simulate(learner, contexts[:500], rewards=rng.random((500, ACTIONS)), k=2)
    mask = random_mask(rng, len(contexts), ACTIONS)
    mask[:, :2] = True
    for keys in None, range(len(contexts)):
        alone, shared = copy.deepcopy(learner), copy.deepcopy(learner)
        set_threads(3)
        pages = shared.rank_batch(contexts, k=2, mask=mask, key=keys)
        singles = [
            alone.rank(context, k=2, mask=mask[row], key=keys and row)
            for row, context in enumerate(contexts)
        ]
        assert (pages.indices == [page.indices for page in singles]).all()
        assert (pages.probabilities == [page.probabilities for page in singles]).all()
        assert pickle.dumps(shared) == pickle.dumps(alone)


CHANGES = {
    "learn": lambda learner, x: learner.learn(learner.choose(x), reward=1),
    "learn_log": lambda learner, x: learner.learn_log(ocb.Log([x] * 300, [2] * 300, reward=1)),
    "its oracle": lambda learner, x: learner.oracle.update(x, 2, 0.0),
    "gamma": lambda learner, _: setattr(learner, "gamma", 3),
    "floor": lambda learner, _: setattr(learner, "min_probability", 0.1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_thread_predicts_from_an_older_model(change, rng, set_threads):
    learner, contexts = trained("Ridge", rng)
    set_threads(3)
    before = learner.probabilities(contexts)
    CHANGES[change](learner, contexts[0])
    after = learner.probabilities(contexts)
    set_threads(1)
    assert (after == copy.deepcopy(learner).probabilities(contexts)).all()
    assert (after != before).any()


@pytest.mark.parametrize("name", ["SGD", "Auto"])
@pytest.mark.parametrize("is_up_to_date", [False, True])
def test_the_first_bad_row_is_named_and_nothing_changes(name, is_up_to_date, rng, set_threads):
    learner, contexts = trained(name, rng)
    set_threads(3)
    if is_up_to_date:
        learner.predict(contexts)
    before, first = pickle.dumps(learner), len(contexts) // 3 - 1
    bad = spoiled(contexts, (slice(first, None), 2), np.nan)
    with refused("contexts", first):
        learner.choose_batch(bad)
    assert pickle.dumps(learner) == before


def test_decisions_keep_their_own_contexts(rng, set_threads):
    learner, contexts = trained("SGD", rng)
    set_threads(2)
    for rows in 5, len(contexts):
        given = contexts[:rows].copy()
        decisions = learner.choose_batch(given)
        given[:] = 0
        assert (np.array([each.context for each in decisions]) == contexts[:rows]).all()


@pytest.mark.parametrize("name", ["Auto", "SGD"])
def test_threads_that_only_choose_share_one_random_stream(name, rng, set_threads):
    learner, contexts = trained(name, rng)
    set_threads(2)
    alone = copy.deepcopy(learner)
    expected = [alone.choose_batch(contexts).index.tobytes() for _ in range(12)]
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda _: learner.choose_batch(contexts).index.tobytes(), range(12))
    assert sorted(found) == sorted(expected)
    assert pickle.dumps(learner) == pickle.dumps(alone)


@forks
def test_choosing_while_another_thread_learns_and_forks(rng, set_threads):
    learner, contexts = trained("Ridge", rng)
    set_threads(2)
    stop = threading.Event()

    def choose():
        while not stop.is_set():
            np.testing.assert_allclose(learner.choose_batch(contexts).probabilities.sum(axis=1), 1)

    def agrees_with_a_copy():
        return (learner.predict(contexts) == copy.deepcopy(learner).predict(contexts)).all()

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(choose) for _ in range(2)]
        try:
            for _ in range(5):
                teach(learner, contexts[:10], rng)
                assert in_a_fork(agrees_with_a_copy)
        finally:
            stop.set()
    assert [each.result() for each in running] == [None, None]


@pytest.mark.parametrize(("events", "oracle"), [(3000, None), (30_000, Ridge()), (110_000, None)])
def test_estimates_are_the_same_at_any_thread_count(events, oracle, rng, set_threads):
    """Five folds, two, and two with a pair of models each."""
    learner, _ = trained("SGD", rng)
    contexts, played = rng.normal(size=(events, FEATURES)), rng.integers(ACTIONS, size=events)
    reward = (played < 3) == (contexts[:, 0] > 0)
    log = ocb.Log(contexts, played, probability=1 / ACTIONS, reward=reward)
    found = []
    for count in 1, 3:
        set_threads(count)
        found.append(repr(vars(ocb.evaluate(learner, log, oracle=oracle))))
    assert found[0] == found[1]
    learner.learn_log(log[events // 2 :])
    with pytest.raises(ValueError, match="has learned events"):
        ocb.evaluate(learner, log)
