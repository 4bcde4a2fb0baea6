import contextlib
import sqlite3
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oraclecb as ocb

# Prints each id once it is stored, and again once its outcome is. Another thread saves all along.
SERVICE = """
import os, sys, threading
import oraclecb as ocb

model, database = (os.path.join(sys.argv[1], name) for name in ("model.ocb", "db"))
bandit = ocb.load(model) if os.path.exists(model) else ocb.SquareCB(3, ocb.oracles.Ridge())
pending = ocb.Pending(bandit, timeout=1e6, path=database)

def save():
    while True:
        bandit.save(model)

bandit.save(model)
threading.Thread(target=save, daemon=True).start()
while True:
    serial = bandit.rounds + len(pending)
    key = pending.choose([serial]).id
    os.write(1, f"chosen {key} {serial}\\n".encode())
    pending.report(key, reward=serial % 7 / 7)
    os.write(1, f"reported {key} {serial}\\n".encode())
"""


def ridge():
    return ocb.SquareCB(3, ocb.oracles.Ridge())


def serve(pending, count):
    for t in range(count):
        pending.report(pending.choose([t / 10]).id, reward=t % 2)


def assert_same_model(first, second):
    assert first.rounds == second.rounds
    assert_array_equal(first.expected_losses([[0.3]]), second.expected_losses([[0.3]]))


def test_kills_at_random_moments_lose_and_repeat_nothing(tmp_path, rng):
    lines = []
    for _ in range(6):
        command = [sys.executable, "-c", SERVICE, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
            lines.append(service.stdout.readline())
            time.sleep(rng.uniform(0.02, 0.08))
            assert service.poll() is None
            service.kill()
            lines += service.stdout.readlines()
    serials = {int(line.split()[1]): int(line.split()[2]) for line in lines}
    reported = {int(line.split()[1]) for line in lines if line.startswith("reported")}

    with ocb.Pending(bandit := ocb.load(tmp_path / "model.ocb"), path=tmp_path / "db") as pending:
        counted = {key for key in serials if pending.report(key, reward=serials[key] % 7 / 7)}
        log = pending.log()
    assert reported
    assert not counted & reported
    assert log.contexts.ravel().tolist() == sorted(serials.values())
    assert_array_equal(log.reward, log.contexts.ravel() % 7 / 7)
    assert bandit.rounds == len(serials)
    assert_same_model(bandit, ocb.Pending(ridge(), path=tmp_path / "db").learner)


@pytest.mark.parametrize("start", ["the same learner", "a checkpoint", "a new learner"])
def test_any_learner_catches_up(tmp_path, start):
    with ocb.Pending(bandit := ridge(), path=tmp_path / "db") as pending:
        serve(pending, 5)
        pending.save(tmp_path / "model.ocb")
        serve(pending, 5)
        waiting = pending.choose([1.0])
    learner = {"a checkpoint": ocb.load(tmp_path / "model.ocb"), "a new learner": ridge()}
    pending = ocb.Pending(learner.get(start, bandit), path=tmp_path / "db")
    assert pending.learner.rounds == 10
    assert_same_model(pending.learner, bandit)
    assert pending.choose([1.0])._sequence == waiting._sequence + 1
    assert pending.report(waiting.id, reward=1)


def test_outcomes_learned_elsewhere_do_not_shift_the_checkpoint(tmp_path):
    with ocb.Pending(bandit := ridge(), path=tmp_path / "db") as pending:
        serve(pending, 3)
        bandit.learn(bandit.choose_batch(np.ones((50, 1))), loss=0)
        bandit.save(tmp_path / "model.ocb")
        serve(pending, 3)
    restarted = ocb.Pending(ocb.load(tmp_path / "model.ocb"), path=tmp_path / "db")
    assert_same_model(restarted.learner, bandit)


def test_a_learner_trained_on_the_log_is_not_taught_it_again(tmp_path):
    with ocb.Pending(ridge(), path=tmp_path / "db") as pending:
        serve(pending, 100)
        (retrained := ridge()).learn_log(pending.log())
    with pytest.raises(ValueError, match="twice"):
        ocb.Pending(retrained, path=tmp_path / "db")
    assert retrained.rounds == 100


def test_without_a_log_a_save_frees_the_outcomes(tmp_path):
    with ocb.Pending(bandit := ridge(), path=tmp_path / "db", keep_log=False) as pending:
        serve(pending, 5)
        pending.save(tmp_path / "model.ocb")
        serve(pending, 2)
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
        assert db.execute("SELECT count(*) FROM learned").fetchone() == (2,)
    with pytest.raises(ValueError, match="load the checkpoint"):
        ocb.Pending(ridge(), path=tmp_path / "db")
    restarted = ocb.Pending(ocb.load(tmp_path / "model.ocb"), path=tmp_path / "db")
    assert_same_model(restarted.learner, bandit)


def test_one_table_at_a_time_has_the_file(tmp_path):
    first = ocb.Pending(ridge(), path=tmp_path / "db")
    key = first.choose([1.0]).id
    script = "import sys, oraclecb as ocb; ocb.Pending(ocb.SquareCB(3), path=sys.argv[1])"
    other = subprocess.run([sys.executable, "-c", script, tmp_path / "db"], capture_output=True)
    assert b"in use by another process" in other.stderr
    second = ocb.Pending(ridge(), path=tmp_path / "db")
    with pytest.raises(ValueError, match="another has opened"):
        first.report(key, reward=1)
    assert second.report(key, reward=1)


def test_files_that_do_not_fit_are_refused_and_left_alone(tmp_path):
    with ocb.Pending(ridge(), path=tmp_path / "db") as pending:
        pending.choose([1.0])
    with contextlib.closing(sqlite3.connect(tmp_path / "foreign")) as db:
        db.execute("CREATE TABLE waiting (x)")
    (tmp_path / "text").write_text("not a database\n" * 20)
    for name, why in ("db", "other actions"), ("foreign", "another program"), ("text", "not a d"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=why):
            ocb.Pending(ocb.SquareCB(4), path=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
