"""Paths, text and open files, where operating systems differ most."""

import csv
import io
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb._files import replacing
from oraclecb.cli import main
from tests.helpers import PATIENCE, refused

ACTIONS = ["thé", "東京"]
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="others replace an open file")


@pytest.fixture
def folder(tmp_path):
    """No code page has all of its letters."""
    (path := tmp_path / "données Ωμέγα 東京").mkdir()
    return path


@pytest.fixture
def log():
    played = np.arange(200) % 2
    contexts = [{"città": "Zürich"}] * 200
    return ocb.Log(contexts, np.array(ACTIONS)[played], probability=0.5, reward=played)


def trained(log):
    learner = ocb.SquareCB(ACTIONS, ocb.oracles.Ridge(), seed=0)
    learner.learn_log(log)
    return learner


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz", ".parquet"])
def test_a_log_under_a_path_with_accents(folder, log, suffix):
    log.write(folder / f"été{suffix}")
    for source in folder / f"été{suffix}", folder:
        again = ocb.read_log(source)
        assert (again.action.tolist(), again.contexts[0]) == (log.action.tolist(), log.contexts[0])
    # Windows would refuse if a reader had left it open.
    (folder / f"été{suffix}").unlink()


def test_a_service_under_a_path_with_accents(folder, log):
    with ocb.Pending(trained(log), path=folder / "décisions.db") as pending:
        decision = pending.choose(log.contexts[0])
        pending.save(folder / "modèle.ocb")
    with ocb.Pending(ocb.load(folder / "modèle.ocb"), path=folder / "décisions.db") as pending:
        assert pending.report(decision.id, reward=1)
    assert {path.name for path in folder.iterdir()} == {"décisions.db", "modèle.ocb"}


def test_a_command_writes_the_same_to_a_pipe_as_to_a_file(folder, log):
    log.write(source := folder / "été.jsonl")
    model, answers = folder / "modèle.ocb", folder / "réponses.csv"
    assert main(["train", str(source), "-o", str(model), "--oracle", "ridge"]) == 0
    predict = ["predict", str(model), str(source), "--greedy"]
    assert main([*predict, "-o", str(answers)]) == 0
    command = [sys.executable, "-m", "oraclecb", *predict]
    piped = subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE).stdout
    assert piped == answers.read_bytes()
    assert b"\r" not in piped
    assert {row["action"] for row in csv.DictReader(io.StringIO(piped.decode()))} == {"東京"}


def test_a_path_that_leaves_no_room_for_a_draft(tmp_path, log):
    """Windows allows 259 letters."""
    path = tmp_path / ("m" * (258 - len(str(tmp_path))))
    trained(log).save(path)
    assert ocb.load(path).rounds == 200


def test_a_file_is_written_byte_for_byte(tmp_path):
    content = b"\n\r\n\x1a\x00\x1a"
    with replacing(tmp_path / "file") as draft:
        draft.write_bytes(content)
    assert (tmp_path / "file").read_bytes() == content


def test_a_save_outlasts_a_reader(tmp_path, log):
    ocb.SquareCB(2).save(path := tmp_path / "model.ocb")
    with path.open("rb") as reader:
        (closer := threading.Timer(0.2, reader.close)).start()
        trained(log).save(path)
        closer.join()
    assert ocb.load(path).rounds == 200


@on_windows
def test_a_save_over_a_file_that_stays_open_changes_nothing(tmp_path, log):
    trained(log).save(path := tmp_path / "model.ocb")
    with path.open("rb"), refused("model.ocb", error=PermissionError) as refusal:
        ocb.SquareCB(2).save(path)
    assert refusal.value.filename == str(path)
    assert list(tmp_path.iterdir()) == [path]
    assert ocb.load(path).rounds == 200


def test_savers_and_loaders_at_once_meet_only_whole_models(tmp_path, log):
    (learner := trained(log)).save(path := tmp_path / "model.ocb")

    def work(turn):
        return learner.save(path) if turn % 2 else ocb.load(path).rounds

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(200))) == {None, 200}
    assert list(tmp_path.iterdir()) == [path]
