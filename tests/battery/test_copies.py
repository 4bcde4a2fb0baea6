"""Copies continue bit for bit; unseeded ones keep the model and draw a stream of their own."""

import copy
import pickle

import pytest
from numpy.testing import assert_array_equal

from tests.battery.cases import CASES, cases, each_case
from tests.helpers import ROOT, assert_same_choices, output_of, reloaded


def pickled(learner):
    return pickle.loads(pickle.dumps(learner))


each_copier = pytest.mark.parametrize(
    ("case", "duplicate"),
    [
        pytest.param(case, copier, id=f"{case.name}-{copier.__name__}")
        for case in CASES
        for copier in (copy.deepcopy, pickled, reloaded)
        if not (case.in_python and copier is reloaded)
    ],
)


@each_copier
def test_copying_every_seven_rounds_changes_nothing(case, duplicate):
    steady, copied = case.new(), case.new()
    for seed in range(20):
        copied = duplicate(copied)
        assert_same_choices(case.play(copied, 7, seed=seed), case.play(steady, 7, seed=seed))
    assert copied.rounds == 140


@each_copier
def test_a_copy_takes_outstanding_decisions_and_shares_nothing(case, duplicate):
    learner, (contexts, losses) = case.trained(), case.problem(10)
    outstanding = learner.choose_batch(contexts)
    twin = duplicate(learner)
    for each in learner, twin:
        each.learn(outstanding, loss=losses[:, 0])
    case.assert_same_future(learner, twin)


@each_copier
def test_unseeded_copies_draw_apart(case, duplicate):
    learner, (contexts, _) = case.new(seed=None), case.problem(3000)
    case.play(learner, 5 if case.randomised else 0)
    batches = [each.choose_batch(contexts) for each in (duplicate(learner), duplicate(learner))]
    batches.append(learner.choose_batch(contexts))
    assert len({batch.index.tobytes() for batch in batches}) == 3
    assert_array_equal(batches[0].probabilities, batches[2].probabilities)


def test_pickles_and_files_continue_in_a_new_process(tmp_path):
    expected = []
    for case in CASES:
        learner, (contexts, losses) = case.trained(), case.problem(10)
        outstanding = learner.choose_batch(contexts)
        (tmp_path / f"{case.name}.pickle").write_bytes(pickle.dumps((learner, outstanding)))
        if not case.in_python:
            learner.save(tmp_path / case.name)
        learner.learn(outstanding, loss=losses[:, 0])
        line = f"{case.name} {case.play(learner).probability.tolist()}"
        expected += [line] if case.in_python else [line, line]
    script = """if True:
        import pathlib, pickle, sys, oraclecb
        from tests.battery.cases import CASES
        for case in CASES:
            path = f"{sys.argv[1]}/{case.name}"
            unpickled, outstanding = pickle.loads(pathlib.Path(path + ".pickle").read_bytes())
            for learner in [unpickled] if case.in_python else [unpickled, oraclecb.load(path)]:
                learner.learn(outstanding, loss=case.problem(10)[1][:, 0])
                print(case.name, case.play(learner).probability.tolist())
    """
    assert output_of("-c", script, tmp_path, cwd=ROOT).splitlines() == expected


@cases(lambda case: case.in_python)
def test_save_refuses_python_code_and_points_to_pickle(case, tmp_path):
    with pytest.raises(TypeError, match=r"holds no code.*pickle"):
        case.trained().save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def draws(case, learner):
    return learner.choose_batch(case.problem(300)[0]).index.tobytes()


@cases(lambda case: not case.in_python)
@pytest.mark.parametrize("seed", [0, None])
def test_load_can_set_a_new_stream(case, seed):
    saved = case.new(seed=seed)
    draws(case, saved)
    loaded = reloaded(saved, seed=5)
    assert loaded.seed == 5
    # A later copy resumes that stream, and not the first one.
    assert draws(case, loaded) == draws(case, twin := case.new(seed=5)) != draws(case, saved)
    assert draws(case, reloaded(loaded)) == draws(case, twin)


@each_case
@pytest.mark.parametrize("seed", [0, None])
def test_spawned_learners_draw_apart(case, seed):
    parent = case.new(seed=seed)
    [child] = parent.spawn(1)
    family = [parent, child, *parent.spawn(2), *child.spawn(2)]
    assert len({draws(case, each) for each in family}) == 6


@each_case
def test_spawning_is_repeatable_keeps_the_model_and_leaves_the_parent_alone(case):
    parent, (contexts, _) = case.trained(), case.problem(20)
    for child, again in zip(parent.spawn(2), case.trained().spawn(2), strict=True):
        assert_array_equal(child.probabilities(contexts), parent.probabilities(contexts))
        case.assert_same_future(child, again)
    case.assert_same_future(parent, case.trained())
