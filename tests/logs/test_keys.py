"""Decisions that were drawn with one key form a group, however they reach a log."""

import json
import pickle

import numpy as np
import pytest

import oraclecb as ocb

USERS = np.arange(60) % 7
ZEROS = np.zeros(60)


def learner():
    return ocb.SquareCB(["a", "b", "c"], seed=0)


def batch():
    return learner().choose_batch([None] * 60, key=USERS)


def through_pending(path, ranks=False):
    with ocb.Pending(learner(), path=path) as pending:
        for user in USERS:
            pending.rank(k=2, key=user, now=0) if ranks else pending.choose(key=user, now=0)
        pending.expire(now=1000)
        return pending.log()


def through_lines(path, extra=lambda row: {}, **options):
    records = (json.loads(each.to_json()) | {"reward": 0} for each in batch())
    path.write_text("\n".join(json.dumps(own | extra(row)) for row, own in enumerate(records)))
    return ocb.read_log(path, **options)


def pages():
    return learner().rank_batch([None] * 60, k=2, key=USERS)


def of(decisions):
    return ocb.Log.from_decisions(decisions, reward=ZEROS)


def stored(decisions):
    return [ocb.Decision.from_json(pickle.loads(pickle.dumps(d)).to_json()) for d in decisions]


ROUTES = {
    "batch": lambda path: of(pickle.loads(pickle.dumps(batch()[np.arange(60)]))),
    "stored": lambda path: of(stored(batch())),
    "pages": lambda path: of(pickle.loads(pickle.dumps(pages()[np.arange(60)]))),
    "stored pages": lambda path: of(stored(pages())),
    "prices": lambda path: of(
        ocb.SquareCB(ocb.Interval(0, 1)).choose_batch([None] * 60, key=USERS)
    ),
    "pending": lambda path: through_pending(None),
    "pending pages": lambda path: through_pending(path, ranks=True),
    "lines": through_lines,
    "a column": lambda path: through_lines(path, lambda row: {"who": row % 7}, group="who"),
    "written": lambda path: of(batch()).write(path) or ocb.read_log(path),
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_key_is_a_group(route, tmp_path):
    group = ROUTES[route](tmp_path / "log.jsonl").group.tolist()
    assert [group.index(each) for each in group] == USERS.tolist()


def test_other_groups_come_first_and_decisions_without_a_key_stand_alone(tmp_path):
    assert ocb.Log.from_decisions(batch(), reward=0, group=False).group is None
    assert through_lines(tmp_path / "log", group=False).group is None
    named = learner().choose_batch([{"user_id": row % 2} for row in range(60)], key=USERS)
    assert set(of(named).group) == {0, 1}
    mixed = ocb.Log.concat([of(batch()), of(learner().choose_batch([None] * 60))])
    assert ocb.evaluate(lambda _: "a", mixed).groups == 7 + 60


def test_users_who_keep_their_action_give_no_false_differences(rng):
    """500 users with rates of their own are each seen about 20 times, on two equal actions."""
    false = 0
    for seed in range(40):
        users = rng.integers(500, size=10_000)
        decisions = ocb.SquareCB(2, ocb.oracles.SGD(), seed=seed).choose_batch(
            np.empty((10_000, 0)), key=users
        )
        clicks = rng.random(10_000) < rng.beta(1, 3, 500)[users]
        log = ocb.Log.from_decisions(decisions, reward=clicks)
        always = (np.tile(np.eye(2)[action], (10_000, 1)) for action in (0, 1))
        found = ocb.compare(*always, log, method="ips")
        false += not found.low < 0 < found.high
    assert false <= 5
