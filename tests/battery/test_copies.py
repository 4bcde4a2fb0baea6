"""Copies continue bit for bit; unseeded ones keep the model and draw a stream of their own."""

import copy
import pickle

import pytest
from numpy.testing import assert_array_equal

from tests.battery.cases import CASES, each_case
from tests.helpers import ROOT, assert_same_choices, output_of

each_copier = pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))],
    ids=["deepcopy", "pickle"],
)


@each_case
@each_copier
def test_copying_every_seven_rounds_changes_nothing(case, duplicate):
    steady, copied = case.new(), case.new()
    for seed in range(20):
        copied = duplicate(copied)
        assert_same_choices(case.play(copied, 7, seed=seed), case.play(steady, 7, seed=seed))
    assert copied.rounds == 140


@each_case
@each_copier
def test_a_copy_takes_outstanding_decisions_and_shares_nothing(case, duplicate):
    learner, (contexts, losses) = case.trained(), case.problem(10)
    outstanding = learner.choose_batch(contexts)
    twin = duplicate(learner)
    for each in learner, twin:
        each.learn(outstanding, loss=losses[:, 0])
    case.assert_same_future(learner, twin)


@each_case
@each_copier
def test_unseeded_copies_draw_apart(case, duplicate):
    learner, (contexts, _) = case.new(seed=None), case.problem(3000)
    case.play(learner, 5 if case.randomised else 0)
    batches = [each.choose_batch(contexts) for each in (duplicate(learner), duplicate(learner))]
    batches.append(learner.choose_batch(contexts))
    assert len({batch.index.tobytes() for batch in batches}) == 3
    assert_array_equal(batches[0].probabilities, batches[2].probabilities)


def test_pickles_continue_in_a_new_process(tmp_path):
    path = tmp_path / "learners.pickle"
    path.write_bytes(pickle.dumps([case.trained() for case in CASES]))
    script = """if True:
        import pathlib, pickle, sys
        from tests.battery.cases import CASES
        for case, learner in zip(CASES, pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())):
            print(case.name, case.play(learner).probability.tolist())
    """
    expected = [f"{case.name} {case.play(case.trained()).probability.tolist()}" for case in CASES]
    assert output_of("-c", script, path, cwd=ROOT).splitlines() == expected
