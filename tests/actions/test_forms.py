"""The ways to give actions, and what is refused."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import oraclecb as ocb
from tests.helpers import NOT_FINITE, each_regressor, linear_problem, refused, reloaded, spoiled
from tests.python_oracles import Fixed

IDS = ["a", "b", "c", "d"]
RECORDS = [{"price": 10.0 * n, "kind": "xy"[n % 2]} for n in range(4)]
VECTORS = np.array([[1.0, 0], [0, 2], [3, 3], [0, -1]])
TABLE = [{"id": name, **record} for name, record in zip(IDS, RECORDS, strict=True)]
FORMS = {
    "ids": [
        IDS,
        tuple(IDS),
        np.array(IDS),
        pd.Index(IDS),
        pl.Series(IDS),
        dict.fromkeys(IDS).keys(),
    ],
    "ids and dicts": [
        dict(zip(IDS, RECORDS, strict=True)),
        dict(zip(IDS, map(pd.Series, RECORDS), strict=True)),
        pd.DataFrame(TABLE),
        pd.DataFrame(RECORDS, IDS),
        pl.DataFrame(TABLE).rename({"id": "action"}),
        pa.Table.from_pylist(TABLE),
    ],
    "numbered": [
        dict(enumerate(RECORDS)),
        dict(zip(np.arange(4), RECORDS, strict=True)),
        pd.DataFrame(RECORDS).rename_axis("item"),
    ],
    "ids and vectors": [dict(zip(IDS, rows, strict=True)) for rows in (VECTORS, VECTORS.tolist())],
    "dicts": [RECORDS, tuple(RECORDS), pd.DataFrame(RECORDS), pl.DataFrame(RECORDS)],
    "vectors": [VECTORS, VECTORS.tolist(), list(VECTORS), np.asfortranarray(VECTORS, np.int8)],
    "sparse": [sparse.csr_array(VECTORS), sparse.dok_array(VECTORS), sparse.bsr_matrix(VECTORS)],
}
each_form = pytest.mark.parametrize("forms", FORMS.values(), ids=list(FORMS))
CONTEXTS, _, LOSSES = linear_problem(np.random.default_rng(0), 150)


def play(bandit, actions=None):
    run = ocb.simulate(bandit, CONTEXTS, losses=LOSSES, actions=actions)
    return run.action.tolist(), run.probability.tolist()


@each_form
def test_forms_agree_given_once_or_on_each_call(forms):
    expected = play(ocb.SquareCB(forms[0], seed=0))
    for actions in forms:
        assert play(ocb.SquareCB(actions, seed=0)) == expected
        assert play(ocb.SquareCB(None, seed=0), actions) == expected


@each_form
@each_regressor
def test_a_loop_through_json_and_files_equals_a_stream(forms, oracle):
    looped, streamed = (ocb.SquareCB(forms[-1], oracle(), seed=0) for _ in range(2))
    play(streamed)
    for row, (context, losses) in enumerate(zip(CONTEXTS, LOSSES, strict=True)):
        decision = ocb.Decision.from_json(looped.choose(context, forms[0]).to_json())
        looped = reloaded(looped) if row == 70 else looped
        looped.learn(decision, loss=losses[decision.index])
    assert play(looped) == play(streamed)


@each_regressor
@pytest.mark.parametrize("learner", [ocb.SquareCB, ocb.LinUCB])
@pytest.mark.parametrize("form", ["ids and dicts", "dicts", "vectors"])
def test_reordering_permutes_the_probabilities(oracle, learner, form):
    actions, order = FORMS[form][0], [2, 0, 3, 1]
    bandit = learner(actions, oracle(), seed=0)
    play(bandit)
    if isinstance(actions, dict):
        moved = {IDS[at]: RECORDS[at] for at in order}
    else:
        moved = [actions[at] for at in order]
    mask = np.array([True, True, False, True])
    for usual, permuted in (None, None), (mask, mask[order]):
        expected = bandit.probabilities(CONTEXTS, mask=usual)[:, order]
        assert_allclose(bandit.probabilities(CONTEXTS, moved, mask=permuted), expected, rtol=1e-9)


@each_regressor
def test_a_mask_equals_leaving_the_action_out(oracle):
    actions = FORMS["ids and dicts"][0]
    bandit = ocb.SquareCB(actions, oracle(), seed=0)
    play(bandit)
    masked = bandit.probabilities(CONTEXTS, mask=[True, False, True, True])
    rest = {name: actions[name] for name in "acd"}
    assert_allclose(masked[:, [0, 2, 3]], bandit.probabilities(CONTEXTS, rest), rtol=1e-9)
    assert not masked[:, 1].any()


@pytest.mark.parametrize("form", ["ids and dicts", "ids and vectors", "dicts", "vectors"])
def test_an_edit_in_place_reaches_later_calls_but_no_earlier_decision(form):
    actions, bandit = copy.deepcopy(FORMS[form][0]), ocb.SquareCB(None, seed=0)
    play(bandit, actions)
    decision, before = (
        bandit.choose(CONTEXTS[0], actions),
        bandit.expected_losses(CONTEXTS, actions),
    )
    text = decision.to_json()
    features = actions["a" if isinstance(actions, dict) else 0]
    features["price" if isinstance(features, dict) else 0] = 25
    after = bandit.expected_losses(CONTEXTS, actions)
    assert (after != before).any()
    assert_array_equal(after, pickle.loads(pickle.dumps(bandit)).expected_losses(CONTEXTS, actions))
    assert decision.to_json() == text


def test_editing_a_learners_actions_does_not_change_its_file():
    bandit = ocb.SquareCB(FORMS["ids and dicts"][0])
    bandit.actions["a"].clear()
    assert reloaded(bandit).actions == bandit.actions == FORMS["ids and dicts"][0]


def test_an_oracle_sees_ids_and_features():
    oracle = Fixed([0.5] * 4)
    bandit = ocb.SquareCB(pd.DataFrame(TABLE), oracle)
    for actions in None, RECORDS, RECORDS[::-1], VECTORS:
        bandit.choose(None, actions)
    named, nameless, backwards, vectors = (call[1] for call in oracle.asked)
    assert [action.id for action in named] == IDS
    assert [a.features for a in named] == [a.features for a in nameless] == RECORDS
    # Without an id, an action is known by its features and not by its position.
    assert nameless == backwards[::-1]
    assert len(set(nameless)) == 4
    assert_array_equal([action.features for action in vectors], VECTORS)


def test_equal_actions_without_ids_are_treated_alike():
    bandit = ocb.SquareCB(VECTORS[[0, 1, 0, 2]], seed=0)
    play(bandit)
    probabilities = bandit.probabilities(CONTEXTS)
    assert_allclose(probabilities[:, 0], probabilities[:, 2], rtol=1e-12)


@pytest.mark.parametrize(
    "actions",
    [
        ["a", "b", "a"],
        [1, np.int64(1)],
        np.array(["a", "a"]),
        pd.DataFrame(RECORDS, list("abca")),
        pl.DataFrame({"id": [1, 1], "price": [1, 2]}),
    ],
)
def test_duplicate_ids_raise(actions):
    with pytest.raises(ValueError, match=r"actions.*appears twice"):
        ocb.SquareCB(actions)


@pytest.mark.parametrize("value", NOT_FINITE)
@pytest.mark.parametrize("held", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_a_bad_number_in_plain_features(held, value):
    with refused("actions", 2):
        ocb.SquareCB(held(spoiled(VECTORS, (2, 1), value)))


def test_vectors_keep_one_length():
    with refused("actions", 1):
        ocb.SquareCB([[1, 2], [1]])
    bandit = ocb.SquareCB(VECTORS)
    play(bandit)
    with pytest.raises(ValueError, match="actions have 1 features, but earlier ones had 2"):
        bandit.choose(CONTEXTS[0], VECTORS[:, :1])


def test_a_list_of_decisions_with_two_lengths_of_vector_teaches_nothing():
    bandit = ocb.SquareCB(None)
    decisions = [bandit.choose(None, actions) for actions in (VECTORS, VECTORS[:, :1])]
    with refused("decision", 1):
        bandit.learn(decisions, loss=0)
    assert bandit.rounds == 0


def test_too_few_or_too_many_are_refused_before_any_is_read():
    for actions in (
        {},
        np.empty((0, 2)),
        pd.DataFrame({"id": []}),
        range(10**30),
        np.broadcast_to(0.0, (10**9, 2)),
        sparse.coo_array((10**12, 2)),
    ):
        with pytest.raises(ValueError, match="actions: there must be 1 to 10,000,000"):
            ocb.SquareCB(actions)
