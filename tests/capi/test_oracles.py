"""Oracles in C and Numba play as the same oracle in Python does."""

import copy
import pickle

import numba
import numpy as np
import pytest
from numba.types import CPointer, float64, int64, intc, uintp

import oraclecb as ocb
from oraclecb.oracles import Compiled
from tests.helpers import assert_same_choices, linear_problem, refused
from tests.python_oracles import Averages, Echo

DOUBLES = CPointer(float64)
as_predict = numba.cfunc(intc(DOUBLES, DOUBLES, uintp, CPointer(int64), uintp, DOUBLES))
as_update = numba.cfunc(intc(DOUBLES, DOUBLES, uintp, int64, float64, float64))


@as_predict
def mean_losses(state, context, features, actions, count, losses):
    for a in range(count):
        if actions[a] >= 3:
            return 7
        losses[a] = state[2 * actions[a]] / state[2 * actions[a] + 1]
    return 0


@as_update
def add_loss(state, context, features, action, loss, weight):
    state[2 * action] += weight * loss
    state[2 * action + 1] += weight
    return 0


@as_predict
def echo(state, context, features, actions, count, losses):
    for a in range(min(features, count)):
        losses[a] = context[a]
    return 0


@as_update
def fail(state, context, features, action, loss, weight):
    return 3


@pytest.fixture(params=["C", "Numba"])
def new_oracle(request):
    if request.param == "C":
        averages = request.getfixturevalue("built")["in_c"].averages
        return lambda: Compiled(averages())
    return lambda: Compiled(predict=mean_losses, update=add_loss, state=np.tile([0.5, 1], 3))


@pytest.mark.parametrize("kind", [ocb.SquareCB, ocb.FastCB, ocb.FALCON, ocb.EpsilonGreedy])
def test_it_plays_as_in_python(new_oracle, kind, rng):
    contexts, _, losses = linear_problem(rng, 300, actions=3)
    # Ids that are not positions, and an oracle that only its learner keeps alive.
    learners = [kind([2, 0, 1], oracle, seed=0) for oracle in (new_oracle(), Averages())]
    for learner in learners:
        learner.learn(learner.choose(contexts[0]), loss=0.25, weight=3)
    assert_same_choices(*(ocb.simulate(each, contexts, losses=losses) for each in learners))


def test_a_status_stops_the_call_and_the_learner_goes_on(new_oracle):
    learner = ocb.SquareCB(3, new_oracle())
    with pytest.raises(RuntimeError, match="predict returned 7"):
        learner.choose_batch(np.zeros((100, 1)), actions=4)
    learner.learn(learner.choose([0.0]), loss=1)
    assert learner.rounds == 1


def test_it_cannot_be_copied_or_saved(new_oracle, tmp_path):
    learner = ocb.SquareCB(3, new_oracle())
    for attempt in copy.deepcopy, pickle.dumps, lambda each: each.save(tmp_path / "model"):
        with pytest.raises(TypeError, match=r"compiled oracle|holds no code"):
            attempt(learner)


def test_it_sees_the_context_and_is_checked(rng):
    learner = ocb.SquareCB(3, Compiled(predict=echo, update=fail), seed=0)
    contexts = rng.uniform(-1, 2, (50, 3))
    expected = ocb.SquareCB(3, Echo(), seed=0).choose_batch(contexts)
    assert_same_choices(learner.choose_batch(contexts), expected)
    with refused("oracle.predict"):
        learner.choose(contexts[0], actions=4)
    with pytest.raises(RuntimeError, match="update returned 3"):
        learner.learn(learner.choose(contexts[0]), loss=0)
    assert learner.rounds == 0
    for context, actions in ({"a": 1}, None), (contexts[0], np.eye(3)):
        with refused("compiled oracle"):
            ocb.SquareCB(3, learner.oracle).choose(context, actions)


def test_what_is_not_an_oracle_is_refused(built):
    with refused("version"):
        Compiled(built["in_c"].averages(99))
    for word, arguments in {
        "capsule": {"capsule": ocb._core._C_API},
        "both": {"capsule": built["in_c"].averages(), "predict": echo},
        "predict": {"predict": print, "update": fail},
        "update": {"predict": echo},
        "state": {"predict": echo, "update": fail, "state": np.zeros(4)[::2]},
    }.items():
        with refused(word, error=TypeError):
            Compiled(**arguments)
