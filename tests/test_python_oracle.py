import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from tests.helpers import NOT_FINITE, assert_same_choices, linear_problem, refused
from tests.python_oracles import Averages, Fixed
from tests.reference import linear


class Failing(Averages):
    """Raises `error` from one call of one method."""

    def __init__(self, method, call, error):
        super().__init__()
        self.method, self.calls_left, self.error = method, call, error

    def count(self, method):
        if method == self.method:
            self.calls_left -= 1
            if self.calls_left == 0:
                raise self.error

    def predict(self, *arguments):
        self.count("predict")
        return super().predict(*arguments)

    def update(self, *arguments):
        self.count("update")
        super().update(*arguments)


def loop(bandit):
    for _ in range(100):
        bandit.learn(bandit.choose(), loss=0)


def stream(bandit):
    ocb.simulate(bandit, labels=np.zeros(100, int))


def batch(bandit):
    bandit.learn(bandit.choose_batch([None] * 100), loss=0)


def test_it_plays_as_the_native_oracle_that_it_mirrors(rng):
    contexts, _, losses = linear_problem(rng, 200)
    ours, native = (
        ocb.simulate(ocb.SquareCB(4, oracle, seed=0), contexts, losses=losses)
        for oracle in (linear.Ridge(), ocb.oracles.Ridge())
    )
    assert_array_equal(ours.index, native.index)
    assert_allclose(ours.probability, native.probability, rtol=1e-6)


def test_it_sees_ids_and_scaled_losses_without_importance_weights():
    oracle = Fixed([0.9, 0.1])
    bandit = ocb.SquareCB(["a", "b", 7], oracle, bounds=(10, 20))
    decision = bandit.choose([1, 2], [7, "a"])
    bandit.learn(decision, reward=12.5, weight=3)
    [(asked_context, actions)], [(told_context, action, *outcome)] = oracle.asked, oracle.told
    assert bandit.oracle is oracle
    assert asked_context.tolist() == told_context.tolist() == [1, 2]
    assert actions == [each.id for each in actions] == [7, "a"]
    assert isinstance(action, ocb.oracles.Action)
    assert (action.id, action.features, outcome) == (decision.action, None, [0.75, 3])


@pytest.mark.parametrize("context", [None, 5])
def test_no_context_and_an_integer_arrive_as_they_are(context):
    oracle = Fixed([0.5])
    ocb.SquareCB(1, oracle).choose(context)
    assert repr(oracle.asked[0][0]) == repr(context)


def test_it_may_keep_or_edit_its_arguments(rng):
    class Untidy(Fixed):
        def predict(self, context, actions):
            context[:] = 0
            actions.reverse()
            return self.losses

    oracle, contexts = Untidy([0.5, 0.5]), rng.random((40, 3))
    run = ocb.simulate(ocb.SquareCB(2, oracle), contexts, labels=np.zeros(40, int))
    assert contexts.all()
    assert_array_equal([told[0] for told in oracle.told], contexts)
    assert_array_equal([told[1] for told in oracle.told], run.action)


def test_predictions_are_clipped():
    assert ocb.SquareCB(2, Fixed([-3, 7])).expected_losses([None]).tolist() == [[0, 1]]


@pytest.mark.parametrize("drive", [loop, stream, batch])
@pytest.mark.parametrize("method", ["predict", "update"])
@pytest.mark.parametrize("kind", [LookupError, StopIteration, KeyboardInterrupt])
def test_its_exception_comes_back_intact(drive, method, kind):
    error = kind("from the oracle")
    bandit = ocb.SquareCB(3, Failing(method, 41, error))
    with pytest.raises(kind) as caught:
        drive(bandit)
    assert caught.value is error
    assert [entry.name for entry in caught.traceback[-2:]] == [method, "count"]
    learned = 0 if (drive, method) == (batch, "predict") else 40
    assert bandit.rounds == learned
    drive(bandit)
    assert bandit.rounds == learned + 100


def test_a_batch_that_fails_part_way_takes_back_its_draws():
    bandit = ocb.SquareCB(3, Failing("predict", 20, LookupError()), seed=0)
    with pytest.raises(LookupError):
        bandit.choose_batch([None] * 50)
    twin = ocb.SquareCB(3, Averages(), seed=0)
    assert_same_choices(bandit.choose_batch([None] * 50), twin.choose_batch([None] * 50))


@pytest.mark.parametrize("drive", [loop, stream, batch])
@pytest.mark.parametrize(
    "result",
    [*([0, value] for value in NOT_FINITE), [0], [0, 0, 0], [[0, 0]], 0.5, None, ["a", "b"]],
    ids=str,
)
def test_a_bad_result_is_refused_and_changes_nothing(drive, result):
    bandit, twin = (ocb.SquareCB(2, Fixed([0.4, 0.5]), seed=0) for _ in range(2))
    bandit.oracle.losses = result
    with refused("oracle.predict", error=(TypeError, ValueError)):
        drive(bandit)
    bandit.oracle.losses = twin.oracle.losses
    assert bandit.rounds == 0
    assert_same_choices(bandit.choose_batch([None] * 50), twin.choose_batch([None] * 50))


@pytest.mark.parametrize("drive", [loop, stream, batch])
def test_using_the_learner_from_inside_its_oracle_raises(drive):
    bandit = ocb.SquareCB(2, Averages())
    bandit.oracle.predict = lambda context, actions: bandit.choose()
    with pytest.raises(RuntimeError, match="inside its own oracle"):
        drive(bandit)
    del bandit.oracle.predict
    drive(bandit)
    assert bandit.rounds == 100


def test_a_cycle_through_the_oracle_is_collected():
    oracle = Averages()
    oracle.owner = ocb.SquareCB(2, oracle)
    alive = weakref.ref(oracle)
    del oracle
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("oracle", [object(), "ridge", Averages, ocb.oracles.Ridge])
def test_what_is_not_an_oracle_is_refused(oracle):
    with refused("oracle", error=TypeError):
        ocb.SquareCB(2, oracle)
