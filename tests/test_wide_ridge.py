"""Ridge's two fast forms: float32 factors on wide rows, and long logs learned in blocks."""

import copy
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from oraclecb.oracles import Logistic, Ridge
from tests.helpers import reloaded
from tests.reference import linear

ACTIONS = 3
# With the constant, the narrowest context whose factors are float32.
WIDE = 65


def events(rng, rows, width, awkward=False):
    """Contexts, the actions played and their losses."""
    contexts = rng.normal(size=(rows, width))
    if awkward:
        # Five directions hold nearly everything, two columns are copies and one is constant.
        contexts = contexts[:, :5] @ rng.normal(size=(5, width)) + 1e-3 * contexts
        contexts[:, 1], contexts[:, 2], contexts[:, 3] = contexts[:, 0], 1e6 * contexts[:, 0], 7
    played = rng.integers(ACTIONS, size=rows)
    losses = 0.5 + np.tanh(contexts[:, -1] * (played - 1)) / 4 + rng.uniform(-0.2, 0.2, rows)
    return contexts, played, losses


def log_of(contexts, played, losses, **options):
    return ocb.Log(contexts, played, loss=losses, actions=ACTIONS, **options)


def in_short_pieces(learner, log):
    """Each is too short to be learned in blocks."""
    for start in range(0, len(log), 200):
        learner.learn_log(log[start : start + 200])
    return learner


def at_once(learner, log):
    learner.learn_log(log)
    return learner


def assert_alike(first, second, contexts, tolerance):
    """In their predictions, their uncertainty, and the errors that set how much they explore."""
    assert first.rounds == second.rounds
    for query in "expected_losses", "probabilities":
        got, expected = (getattr(each, query)(contexts) for each in (first, second))
        slack = 1 if query == "expected_losses" else 300
        assert_allclose(got, expected, rtol=0, atol=slack * tolerance)
    for context in contexts[:3]:
        got, expected = (each.oracle.uncertainty(context, ACTIONS) for each in (first, second))
        assert_allclose(got, expected, rtol=100 * tolerance)


@pytest.mark.simd
@pytest.mark.parametrize("width", [WIDE, 71, 72, 79, 80, 130])
@pytest.mark.parametrize("vaw", [False, True])
def test_wide_ridge_matches_the_reference(rng, width, vaw):
    fast, plain = Ridge(vaw=vaw), linear.Ridge(vaw=vaw)
    for row, (x, action, loss) in enumerate(zip(*events(rng, 300, width), strict=True)):
        if row % 20 == 0:
            assert_allclose(fast.predict(x, 3), plain.predict(x, range(3)), rtol=0, atol=5e-6)
        outcome = int(action), loss, 0.5 + row % 3
        fast.update(x, *outcome)
        plain.update(x, *outcome)


@pytest.mark.simd
def test_wide_logistic_matches_the_reference(rng):
    fast, plain = Logistic(), linear.Logistic()
    contexts, played, losses = events(rng, 300, WIDE)
    for x, action, loss in zip(contexts, played, losses > 0.5, strict=True):
        fast.update(x, int(action), loss)
        plain.update(x, int(action), loss, 1)
    for x in contexts[:5]:
        assert_allclose(fast.predict(x, 3), plain.predict(x, range(3)), rtol=0, atol=1e-5)
        assert_allclose(fast.uncertainty(x, 3), plain.uncertainty(x, range(3)), rtol=1e-4)


def direct_fit(contexts, played, losses, queries, weights):
    """Standardising Ridge, by one float64 solve for each action."""
    standardizer, scores = linear.Standardizer(contexts[0]), []
    for row, x in enumerate(contexts, 1):
        if standardizer.observe(x):
            prior = (losses[:row].min() + losses[:row].max()) / 2
        scores.append(standardizer(x))
    scores, answers = np.array(scores), []
    for action in range(ACTIONS):
        own = played == action
        weighted = scores[own].T * weights[own]
        gram = weighted @ scores[own] + 4 * np.eye(scores.shape[1])
        answers.append(
            standardizer(queries) @ np.linalg.solve(gram, weighted @ (losses[own] - prior))
        )
    return np.clip(prior + np.transpose(answers), 0, 1)


@pytest.mark.parametrize(("rows", "heaviest"), [(25_000, 1), (1500, 1e4)])
@pytest.mark.parametrize("awkward", [False, True])
def test_float32_factors_last_on_long_and_ill_conditioned_runs(rng, rows, heaviest, awkward):
    contexts, played, losses = events(rng, rows, WIDE, awkward)
    weights = heaviest ** rng.random(rows)
    weights[0] = 1
    expected = direct_fit(contexts, played, losses, contexts[:200], weights)
    log = log_of(contexts, played, losses, weight=weights)
    for learn in in_short_pieces, at_once:
        got = learn(ocb.SquareCB(ACTIONS, Ridge()), log).expected_losses(contexts[:200])
        assert_allclose(got, expected, rtol=0, atol=1e-4)


def test_named_features_that_grow_wide_keep_what_they_learned(rng):
    contexts, played, losses = events(rng, 900, WIDE + 10)
    # The first penalty is just too weak for float32.
    exact, mixed = Ridge(penalty=0.01 - 1e-9), Ridge(penalty=0.01 + 1e-9)
    for row, (x, action, loss) in enumerate(zip(contexts, played, losses, strict=True)):
        named = {f"x{i}": value for i, value in enumerate(x[: 40 if row < 400 else None])}
        exact.update(named, int(action), loss)
        mixed.update(named, int(action), loss)
    assert_allclose(mixed.predict(named, 3), exact.predict(named, 3), rtol=0, atol=1e-4)
    assert_array_equal(reloaded(mixed).uncertainty(named, 3), mixed.uncertainty(named, 3))


@pytest.mark.simd
# With the constant and the target, these straddle vectors, panels and strips in both precisions.
@pytest.mark.parametrize("width", [1, 2, 3, 6, 7, 15, 22, 23, 24, 50, WIDE, 94, 95, 96, 113])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_long_log_teaches_what_its_events_do(rng, width, standardize):
    contexts, played, losses = events(rng, 2400, width)
    losses[:1500] = 0.4 + losses[:1500] / 5  # so the prior moves within the second half
    weights = rng.choice([0, 0.3, 1, 20], len(losses))
    log = log_of(contexts, played, losses, weight=weights)
    blocks, steps = (ocb.SquareCB(ACTIONS, Ridge(standardize=standardize)) for _ in range(2))
    tolerance = 1e-5 if standardize and width >= WIDE else 1e-10
    # The second half starts from a trained model.
    for half in log[:1200], log[1200:]:
        assert_alike(at_once(blocks, half), in_short_pieces(steps, half), contexts[:50], tolerance)
    # Rounding shows that the two did take different ways.
    assert (blocks.expected_losses(contexts) != steps.expected_losses(contexts)).any()


@pytest.mark.simd
def test_a_raw_log_with_awkward_columns_equals_a_direct_solve(rng):
    contexts, played, losses = events(rng, 30_000, 8, awkward=True)
    contexts[:, 4] += 1e3
    contexts[:, 5] *= np.where(np.arange(30_000) < 15_000, 1e-3, 1e3)
    learner = ocb.SquareCB(ACTIONS, Ridge(standardize=False))
    got = at_once(learner, log_of(contexts, played, losses)).expected_losses(contexts[-50:])
    for action in range(ACTIONS):
        own = played == action
        expected = linear.ridge_solve(contexts[own], losses[own], contexts[-50:])
        assert_allclose(got[:, action], expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("oddity", ["feature", "weight", "outcome", "first outcome", "new actions"])
def test_an_odd_event_within_a_long_log(rng, oddity):
    contexts, played, losses = events(rng, 3000, 4)
    weights, actions = np.ones(3000), ACTIONS
    if oddity == "feature":
        contexts[1000, 0] = 1e100
    elif oddity == "weight":
        weights[1000] = 1e15
    elif oddity == "new actions":
        actions = [[0, 1, 2 + row // 20] for row in range(3000)]
        played = [offer[position] for offer, position in zip(actions, played, strict=True)]
    else:
        losses[0 if oddity == "first outcome" else 1000] = 1e9
    log = ocb.Log(contexts, played, loss=losses, weight=weights, actions=actions, bounds=None)
    blocks, steps = (
        learn(ocb.SquareCB(ACTIONS, Ridge(standardize=oddity != "feature"), bounds=None), log)
        for learn in (at_once, in_short_pieces)
    )
    assert_alike(blocks, steps, contexts[:50], 1e-7)


def test_a_wide_learner_continues_bit_for_bit_after_a_log(rng):
    contexts, played, losses = events(rng, 1500, WIDE)
    learner = at_once(ocb.LinUCB(ACTIONS, seed=0), log_of(contexts, played, losses))
    twins = learner, reloaded(learner), copy.deepcopy(learner)
    for each in twins:
        ocb.simulate(each, contexts[:100], labels=played[:100])
    for each in twins[1:]:
        assert_array_equal(each.expected_losses(contexts), learner.expected_losses(contexts))


def test_another_thread_finds_the_model_up_to_date_within_a_log(rng):
    contexts, played, losses = events(rng, 2000, 300)
    log, queries = ocb.Log.concat([log_of(contexts, played, losses)] * 20), contexts[:20]
    learner, copies = ocb.SquareCB(ACTIONS, Ridge()), {}
    teacher = threading.Thread(target=learner.learn_log, args=[log])
    teacher.start()
    while teacher.is_alive():
        taken = copy.deepcopy(learner)
        copies[taken.rounds] = taken.expected_losses(queries)
    teacher.join()
    copies[len(log)] = learner.expected_losses(queries)
    alone = ocb.SquareCB(ACTIONS, Ridge())
    for rounds in sorted(copies):
        at_once(alone, log[alone.rounds : rounds])
        assert_allclose(copies[rounds], alone.expected_losses(queries), rtol=0, atol=1e-4)
