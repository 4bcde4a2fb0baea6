import importlib
import json
import queue
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import oraclecb as ocb
from tests.helpers import ROOT


@pytest.fixture
def example(monkeypatch):
    # Spawned workers inherit the path, and import the example by name.
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("workers")


def test_workers_pick_up_what_is_learned_from_them_all(example, tmp_path):
    path = tmp_path / "model.ocb"
    messages = list(example.run(path, workers=2, requests=500, publish_every=50))
    assert ocb.load(path).rounds == 1000
    assert len({json.loads(message["decision"])["id"] for message in messages}) == 1000
    for worker in range(2):
        own = [message for message in messages if message["worker"] == worker]
        models = [message["model"] for message in own]
        assert len(own) == 500
        assert models == sorted(models)
        assert models[-1] > models[0]
        assert np.mean([message["reward"] for message in own[-100:]]) > 0.6


def test_no_two_loads_draw_alike_even_from_a_seeded_model(example, tmp_path):
    path, bandit = tmp_path / "model.ocb", ocb.SquareCB(10, seed=0)
    bandit.save(path)
    readers, draws = [example.PublishedModel(path) for _ in range(2)], set()
    for _ in range(2):
        bandit.save(path)
        draws |= {tuple(each.current().choose().action for _ in range(40)) for each in readers}
    assert len(draws) == 4


def test_a_reader_only_meets_whole_models(example, tmp_path, processes):
    path = tmp_path / "model.ocb"
    ocb.SquareCB(3).save(path)
    model, writer = example.PublishedModel(path), processes.submit(publish, path, 100)
    seen = [0]
    while not writer.done():
        seen.append(model.current().rounds)
    writer.result()
    assert seen == sorted(seen)
    assert model.current().rounds == 100


def publish(path, times):
    bandit = ocb.load(path)
    for _ in range(times):
        bandit.learn(bandit.choose(), loss=0.5)
        bandit.save(path)


def test_a_failed_worker_is_reported(example):
    with pytest.raises(RuntimeError, match="a worker failed"):
        next(example.received(queue.Queue(), [SimpleNamespace(exitcode=1)]))


def test_the_script_resumes_a_model(example, tmp_path):
    path, bandit = tmp_path / "model.ocb", ocb.SquareCB(list(example.BEST_BACKEND.values()))
    bandit.learn(bandit.choose({"task": "chat"}), reward=0)
    bandit.save(path)
    command = [sys.executable, example.__file__, path, "--workers", "1", "--requests", "20"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.startswith("worker 0: 20 decisions")
    assert ocb.load(path).rounds == 21
