"""Files of each format version keep loading, and give the answers that they gave."""

import json

import pytest
from numpy.testing import assert_allclose

import oraclecb as ocb
from tests.battery.test_completeness import public_kinds
from tests.helpers import assert_distributions
from tests.models.stored import FOLDER, STORED, answers, stored_bytes


@pytest.mark.simd
@pytest.mark.parametrize("case", STORED, ids=lambda case: case.name)
def test_version_1(case, tmp_path):
    (tmp_path / "model").write_bytes(stored_bytes(case, "v1"))
    learner = ocb.load(tmp_path / "model")
    expected = json.loads((FOLDER / "v1" / "answers.json").read_text())[case.name]
    assert_allclose(answers(case, learner), expected, rtol=0, atol=1e-4)
    case.play(learner, 40)
    assert learner.rounds == 100
    assert_distributions(answers(case, learner)[0])


def test_every_learner_and_oracle_has_a_file():
    learners = [case.new() for case in STORED]
    parts = learners + [getattr(learner, "oracle", None) for learner in learners]
    wanted = public_kinds(ocb, ocb.Learner) | public_kinds(ocb.oracles, ocb.oracles.Oracle)
    assert {kind for part in parts for kind in type(part).__mro__} >= wanted
