"""Rankings and intervals: their models, decisions and logs, and the file of a Pending."""

import contextlib
import json
import pickle
import sqlite3
import warnings
from functools import cache

import numpy as np

import oraclecb as ocb
from tests.battery.samplers import SAMPLERS, Numbers
from tests.fuzz.driver import REFUSALS, no_refusal
from tests.fuzz.logs import mutate_lines
from tests.fuzz.mutations import (
    COUNTS,
    REALS,
    mutate_binary,
    mutate_json,
    mutate_state,
    mutate_text,
)
from tests.models.layout import pack, seal, unpack

NATIVE = [each for each in SAMPLERS if not each.case.in_python]
CCB_ACTIONS = b"ccb shared |u a\nccb action |i x\nccb action |i y:2\nccb action | z\n"
TEXTS = {
    "ccb": CCB_ACTIONS + b"ccb slot 1:-1:0.5 |\nccb slot 2:0:0.5,0:0.5 0,2 |s t\nccb slot |\n\n"
    b"ccb action | x\nccb slot 0:0:1 |\n",
    "slates": b"slates shared 0.5 | u\nslates action 0 | a\nslates action 1 | b\n"
    b"slates action 1 | c\nslates slot 0:1 |\nslates slot 1:0.4,0:0.6 |\n",
    "cats": b"ca 185.1:0.65:6.2e-3 |f a:1 b\nca 20:0:0.01 | a:-2\nca 90.5:1:0.002 | c\n",
}
OUTCOMES = [{"_label_cost": -1, "_a": [1, 0], "_p": [0.4, 0.6]}, {"_a": 0, "_p": 1}]
RECORDS = [
    {"c": {"u": 1, "_multi": [{"a": 1}, {"b": 1}], "_slots": [{}, {"_inc": [0, 1]}]}}
    | {"_outcomes": [OUTCOMES[0], OUTCOMES[1] | {"_label_cost": 0}]},
    {"c": {"_multi": [{"_slot_id": slot, "a": slot} for slot in (0, 0, 1)], "_slots": [{}, {}]}}
    | {"_label_cost": 0.5, "_outcomes": OUTCOMES},
    {"_label_ca": {"cost": 0.6, "pdf_value": 0.01, "action": 18.5}, "c": {"u": {"a": 1}}},
]


def use(learner, sampler, path):
    batch = sampler.decide_batch(learner, sampler.contexts(10))
    learner.learn(batch, reward=np.full((10, *sampler.shape), learner.bounds[1]))
    for decision in sampler.decide_batch(learner, sampler.contexts(10)):
        actions, probabilities = decision._played()
        assert np.isfinite(actions).all()
        assert len(np.unique(actions)) == np.size(actions)
        assert np.greater(probabilities, 0).all()
    learner.save(path)


@cache
def parts(sampler, path):
    sampler.trained().save(path)
    return unpack(path.read_bytes())


def sampler_file(rng, path):
    header, data = parts(sampler := rng.choice(NATIVE), path)
    in_header = rng.random() < 0.5
    path.write_bytes(
        seal(mutate_json(header, rng), data)
        if in_header
        else pack(header, mutate_binary(data, rng))
    )
    use(ocb.load(path), sampler, path)


def sampler_state(rng, path):
    rebuild, (kind, settings, state) = (sampler := rng.choice(NATIVE)).trained().__reduce__()
    state = state.to_dict()
    # A ranking's own state is a small part of its learner's.
    own = not isinstance(sampler, Numbers) and rng.random() < 0.7
    mutate_state(state["position_effects"] if own else state, rng)
    use(rebuild(kind, settings, state), sampler, path)


@cache
def decided(sampler):
    mask = np.arange(sampler.width) != 1
    return sampler.decide_batch(sampler.trained(), sampler.contexts(3), mask=mask, key=[1, 2, 1])


def record(sampler, rng):
    return json.loads(decided(sampler)[0].to_json(full=rng.random() < 0.3)) | {"id": "7"}


def sampler_json(rng, path):
    sampler = rng.choice(NATIVE)
    decision = ocb.Decision.from_json(mutate_json(record(sampler, rng), rng))
    before = pickle.dumps(learner := sampler.trained())
    try:
        reward = rng.choice([1, np.zeros(sampler.shape)])
        learner.learn(decision, reward=reward, weight=rng.choice([1, 1, 1e15, 1e-300]))
    except REFUSALS:
        assert pickle.dumps(learner) == before
        raise
    with no_refusal():
        ocb.Decision.from_json(decision.to_json())
    use(learner, sampler, path)


def read_and_use(content, rng, path, **options):
    path.write_bytes(content)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        log = ocb.read_log(path, on_error=rng.choice(["raise", "skip"]), **options)
    learner = ocb.SquareCB(log.actions, ocb.oracles.SGD(), bounds=log.bounds)
    learner.learn_log(log)
    with no_refusal():
        log.write(path.with_suffix(".jsonl"))
        again = ocb.read_log(path.with_suffix(".jsonl"))
    assert learner.rounds == len(log) == len(again)
    np.testing.assert_array_equal(again.index, log.index)
    found = ocb.evaluate(learner, log, method="ips", allow_seen=True)
    assert found.low <= found.high


def vw_slots(rng, path):
    if rng.random() < 0.4:
        return read_and_use(mutate_lines([rng.choice(RECORDS)] * 2, rng), rng, path)
    kind = rng.choice(sorted(TEXTS))
    read_and_use(mutate_text(TEXTS[kind], rng), rng, path, format=rng.choice([kind, None]))


@cache
def written(sampler, path):
    ocb.Log.from_decisions(decided(sampler), reward=np.ones((3, *sampler.shape))).write(path)
    return path.read_bytes()


def sampler_logs(rng, path):
    sampler, way = rng.choice(NATIVE), rng.random()
    if way < 0.15:
        content = mutate_binary(written(sampler, path.with_suffix(".parquet")), rng)
    elif way < 0.4:
        line = record(sampler, rng) | {"reward": np.ones(sampler.shape).tolist()}
        content = mutate_lines([line, line], rng)
    else:
        lines = written(sampler, path.with_suffix(".jsonl")).splitlines()
        content = mutate_lines([*map(json.loads, lines)], rng)
    read_and_use(content, rng, path)


def table_of_slots(rng, path):
    text = b"age,position,item_id,propensity_score,click\n31,1,a,0.5,1\n2,2,b,0.25,0\n7,3,c,1,0\n"
    read_and_use(mutate_text(text, rng), rng, path, slot="position")


@cache
def journal(sampler, path):
    """A file with waiting, reported and timed-out decisions."""
    path.unlink(missing_ok=True)
    with ocb.Pending(sampler.new(), timeout=2, path=path) as pending:
        for now in range(5):
            decision = sampler.decide(pending, sampler.contexts(1, now), now=now)
            if now == 1:
                pending.report(decision.id, reward=np.ones(sampler.shape), now=now)
    return path.read_bytes()


def change_a_cell(path, rng):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        table = rng.choice(["journal", "actions", "waiting", "learned", "learned"])
        rows = db.execute(f"SELECT rowid, * FROM {table}")
        row = rng.choice(rows.fetchall())
        at = rng.randrange(1, len(row))
        if isinstance(row[at], str) and rng.random() < 0.8:
            value = mutate_json(json.loads(row[at]), rng).decode()
        else:
            value = rng.choice([*COUNTS[:-2], *REALS, -1, None, "", "1", b"", b"abc", bytes(8)])
        name = rows.description[at][0]
        with contextlib.suppress(sqlite3.IntegrityError):
            db.execute(f"UPDATE {table} SET {name} = ? WHERE rowid = ?", (value, row[0]))


def pending_file(rng, path):
    content, whole = journal(sampler := rng.choice(NATIVE), path), rng.random() < 0.25
    path.write_bytes(mutate_binary(content, rng) if whole else content)
    if not whole:
        change_a_cell(path, rng)
    try:
        with ocb.Pending(learner := sampler.new(), timeout=2, path=path) as pending:
            pending.expire(now=100)
            sampler.decide(pending, sampler.contexts(1), now=100)
            pending.log()
    except sqlite3.DatabaseError as error:
        # SQLite finds a damaged page only when it reads it, and says so plainly.
        raise OSError(error) from error
    use(learner, sampler, path.with_suffix(".ocb"))
