from functools import partial

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb.parallel import evaluate
from tests.parallel.problems import assert_same_estimate, events, log_of, trained

COLUMNS = events()
WHOLE = log_of(COLUMNS)
CUTS = [slice(0, 1), slice(1, 1), slice(1, 120), slice(120, None)]
# Each part infers other actions from these rows.
BY_ACTION = [COLUMNS["action"] == action for action in range(3)]
NAMED = COLUMNS | {"action": np.array(["c", "a", "b"])[COLUMNS["action"]]}


def leaning(log):
    return np.where(np.asarray(log.contexts)[:, :1] > 0, [0.8, 0.1, 0.1], [0.0, 0.5, 0.5])


@pytest.mark.parametrize("method", ["ips", "snips"])
def test_logs_and_loaders_give_the_estimate_of_the_whole(executor, method):
    parts = [*(WHOLE[rows] for rows in CUTS[:-1]), partial(log_of, COLUMNS, CUTS[-1])]
    got = evaluate(trained(), parts, executor=executor, method=method, level=0.8)
    assert_same_estimate(got, ocb.evaluate(trained(), WHOLE, method=method, level=0.8))


def test_the_default_method_does_not_depend_on_the_executor(executor):
    parts = [WHOLE[rows] for rows in CUTS]
    got = evaluate(trained(), parts, executor=executor)
    assert got == evaluate(trained(), parts)
    whole = ocb.evaluate(trained(), WHOLE)
    assert (got.method, got.events) == ("dr", 300)
    assert whole.low < got.value < whole.high


@pytest.mark.parametrize("method", ["dr", "dm"])
def test_one_part_is_the_whole_log(method):
    settings = {"method": method, "oracle": ocb.oracles.Ridge(), "greedy": True}
    assert evaluate(trained(), [WHOLE], **settings) == ocb.evaluate(trained(), WHOLE, **settings)


@pytest.mark.parametrize(
    ("columns", "policy"),
    [
        (COLUMNS, trained()),
        (COLUMNS, trained(ocb.ThompsonSampling)),
        (NAMED, ocb.SquareCB(["b", "c", "a", "never played"])),
    ],
)
def test_the_policy_supplies_the_actions_that_a_part_lacks(columns, policy):
    whole, parts = log_of(columns), [log_of(columns, rows) for rows in BY_ACTION]
    expected = ocb.evaluate(policy, whole, method="ips")
    assert_same_estimate(evaluate(policy, parts, method="ips"), expected)


def test_an_array_supplies_them_if_each_part_shows_that_ids_count_from_0():
    whole, first = log_of(COLUMNS), np.arange(len(WHOLE)) < 150
    to_first = (whole.action == 1) | ((whole.action == 0) & first)
    parts = [log_of(COLUMNS, rows) for rows in (to_first, ~to_first)]
    expected = ocb.evaluate(leaning(whole), whole, method="ips")
    assert_same_estimate(evaluate(leaning, parts, method="ips"), expected)


def test_parts_may_offer_different_subsets_of_the_learners_actions():
    first = np.flatnonzero(COLUMNS["action"] < 2)[:100]
    mask = np.ones((300, 3), bool)
    mask[first, 2] = False
    parts = [log_of(COLUMNS, first, actions=[1, 0]), log_of(COLUMNS, mask[:, 2], actions=3)]
    expected = ocb.evaluate(trained(), log_of(COLUMNS, mask=mask), method="ips")
    assert_same_estimate(evaluate(trained(), parts, method="ips"), expected)


def test_events_may_have_their_own_actions():
    offered = np.array([3] * 120 + [4] * 180, object)
    columns, policy = COLUMNS | {"offered": offered}, ocb.SquareCB(None)
    got = evaluate(policy, [log_of(columns, rows) for rows in (CUTS[0], *CUTS[2:])], method="ips")
    assert_same_estimate(got, ocb.evaluate(policy, log_of(columns), method="ips"))


@pytest.mark.parametrize(("scale", "shift"), [(10, 0), (-1, 0), (3, -1), (1, 0.25)])
def test_inferred_bounds_become_those_of_the_whole(scale, shift):
    columns = COLUMNS | {"loss": COLUMNS["loss"] * scale + shift}
    parts = [log_of(columns, (COLUMNS["loss"] == 0) == free) for free in (True, False)]
    assert parts[0].bounds != parts[1].bounds
    expected = ocb.evaluate(trained(), log_of(columns), method="snips")
    assert_same_estimate(evaluate(trained(), parts, method="snips"), expected)


def test_declared_bounds_are_kept():
    whole = log_of(COLUMNS, bounds=(-5, 5))
    got = evaluate(trained(), [whole[rows] for rows in CUTS], method="ips")
    assert_same_estimate(got, ocb.evaluate(trained(), whole, method="ips"))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([log_of(COLUMNS, rows) for rows in BY_ACTION], "parts 0 and 1 have different actions"),
        ([log_of(NAMED, rows) for rows in BY_ACTION], "parts 0 and 1 have different actions"),
        ([log_of(NAMED), log_of(NAMED, actions=["c", "b", "a"])], "different actions"),
        ([WHOLE, log_of(COLUMNS, offered=[3] * 300)], "different actions"),
        ([WHOLE, log_of(COLUMNS, bounds=(0, 2))], r"different bounds.*\(0.0, 2.0\) in part 1"),
        ([WHOLE, ocb.Log([[0, 0, 0.0]], [2], probability=1, reward=[1])], "part 1 rewards"),
        ([WHOLE, ocb.Log([[0, 0, 0.0]], [2], loss=[1])], "(?s)no probabilities.*in part 1"),
        ([WHOLE[:0]], "no events"),
        ([], "no events"),
    ],
)
def test_parts_that_do_not_make_one_log_are_refused(parts, message):
    with pytest.raises(ValueError, match=message):
        evaluate(ocb.SquareCB(None), parts, method="ips")


def test_a_learner_is_not_scored_on_what_it_learned(processes):
    learner, parts = ocb.SquareCB(3), [WHOLE[:200], WHOLE[200:]]
    for part in parts:
        learner.learn_log(part)
    with pytest.raises(ValueError, match="allow_seen"):
        evaluate(learner, parts, method="ips", executor=processes)
    assert evaluate(learner, parts, method="ips", allow_seen=True).events == 300


@pytest.mark.parametrize(
    ("policy", "parts", "message"),
    [
        (leaning(WHOLE), [WHOLE], "policy must be"),
        (leaning, WHOLE, "parts must be"),
        (leaning, [WHOLE, "monday.csv"], "not str\nin part 1"),
    ],
)
def test_arguments_of_the_wrong_kind_are_refused(policy, parts, message):
    with pytest.raises(TypeError, match=message):
        evaluate(policy, parts, method="ips")


@pytest.mark.parametrize("column", ["reward", "index"])
def test_parts_that_were_split_by_outcome_or_action(rng, column):
    contexts, action = rng.normal(size=(9000, 3)), rng.integers(3, size=9000)
    rates = 1 / (1 + np.exp(-2 * contexts))
    reward = rng.random(9000) < rates[np.arange(9000), action]
    log = ocb.Log(contexts, action, probability=1 / 3, reward=reward, actions=3)
    parts = [log[getattr(log, column) == each] for each in np.unique(getattr(log, column))]
    found = ocb.parallel.evaluate(lambda part: np.eye(3)[part.contexts.argmax(axis=1)], parts)
    assert found.low < rates.max(axis=1).mean() < found.high < found.low + 0.05
