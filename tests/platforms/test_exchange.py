"""What one platform saves, the others load.

Each run leaves its files in the folder ORACLECB_EXCHANGE, and loads all that it finds there. It
adds those of the baseline SIMD path, so that there is always another build to load from.
"""

import os
import pickle
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import oraclecb as ocb
from tests.helpers import ROOT, assert_distributions, output_of
from tests.models.stored import STORED, answers

THIS_BUILD = "-".join(
    [
        sysconfig.get_platform(),
        sysconfig.get_config_var("py_version_nodot") + getattr(sys, "abiflags", ""),
        ocb._core.simd_path(),
    ]
)
# A hash that differed between platforms would send these to other columns and other draws.
NAMED = [{"città": "Zürich", "n": 2**40}, {"città": "東京", "tags": ["é", "e\u0301"]}]
KEYS = [f"usuário {number}" for number in range(200)]


def named_learner():
    return ocb.SquareCB(["thé", "café", 2**40], gamma=2, seed=0)


def keyed_draws(learner):
    return learner.choose_batch(NAMED * 100, key=KEYS).index


def save_all(shared):
    folder = Path(shared, THIS_BUILD)
    folder.mkdir(parents=True, exist_ok=True)
    for case in STORED:
        learner = case.trained()
        learner.save(folder / f"{case.name}.ocb")
        (folder / f"{case.name}.pickle").write_bytes(pickle.dumps(learner))
        np.save(folder / f"{case.name}.npy", answers(case, learner))

    learner = named_learner()
    (folder / "pending.db").unlink(missing_ok=True)
    with ocb.Pending(learner, path=folder / "pending.db") as pending:
        for turn in range(60):
            decision = pending.choose(NAMED[turn % 2], now=0)
            pending.report(decision.id, reward=decision.index == turn % 2, now=0)
        (folder / "decision.json").write_text(pending.choose(NAMED[0], now=0).to_json(), "utf-8")
        pending.log().write(folder / "log.jsonl")
    learner.save(folder / "named.ocb")
    np.savez(
        folder / "named.npz", losses=learner.expected_losses(NAMED), keyed=keyed_draws(learner)
    )


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    shared = Path(os.environ.get("ORACLECB_EXCHANGE") or tmp_path_factory.mktemp("exchange"))
    save_all(shared)
    if ocb._core.simd_path() != "baseline":
        script = f"import sys, {__name__} as exchange; exchange.save_all(sys.argv[1])"
        output_of("-c", script, shared.resolve(), cwd=ROOT, ORACLECB_SIMD="baseline")
    found = sorted(shared.iterdir())
    print(THIS_BUILD, "loads from", *(folder.name for folder in found))
    return found


@pytest.mark.parametrize("case", STORED, ids=lambda case: case.name)
def test_a_model_answers_as_it_did_and_learns_on(case, folders):
    for folder in folders:
        pickled = pickle.loads((folder / f"{case.name}.pickle").read_bytes())
        for learner in ocb.load(folder / f"{case.name}.ocb"), pickled:
            expected = np.load(folder / f"{case.name}.npy")
            assert_allclose(answers(case, learner), expected, atol=1e-4, err_msg=folder.name)
            before = learner.rounds
            case.play(learner, 40)
            assert learner.rounds == before + 40
            assert_distributions(answers(case, learner)[0])


def test_names_and_keys_mean_the_same(folders):
    for folder in folders:
        learner = ocb.load(folder / "named.ocb")
        with np.load(folder / "named.npz") as expected:
            assert_allclose(learner.expected_losses(NAMED), expected["losses"], atol=1e-4)
            assert keyed_draws(learner).tolist() == expected["keyed"].tolist()
        assert learner.predict(NAMED).tolist() == ["thé", "café"]


def test_a_waiting_decision_and_a_log_can_be_learned(folders, tmp_path):
    for folder in folders:
        decision = ocb.Decision.from_json((folder / "decision.json").read_text("utf-8"))
        learner = ocb.load(folder / "named.ocb")
        learner.learn(decision, reward=1)
        assert learner.rounds == 61

        copy = tmp_path / f"{folder.name}.db"
        copy.write_bytes((folder / "pending.db").read_bytes())
        with ocb.Pending(named_learner(), path=copy) as pending:
            assert pending.report(decision.id, reward=1, now=0)
            assert pending.learner.rounds == 61

        learner = named_learner()
        learner.learn_log(ocb.read_log(folder / "log.jsonl"))
        assert learner.predict(NAMED).tolist() == ["thé", "café"]
