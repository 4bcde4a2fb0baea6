"""What the GIL used to guard. These races are only likely on free-threaded Python."""

import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oraclecb as ocb
from tests.helpers import PATIENCE, output_of

THREADS = 4
free_threaded = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python"
)


def at_once(work):
    """The results of `work(number)`, from threads that start together."""
    start = threading.Barrier(THREADS)

    def run(number):
        start.wait(PATIENCE)
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


@free_threaded
def test_the_gil_stays_off():
    assert output_of("-c", "import sys, oraclecb; print(sys._is_gil_enabled())") == "False\n"
    # Or else the other tests have shown nothing.
    assert not sys._is_gil_enabled()


def test_learners_of_their_own_share_no_id_and_no_work():
    def play(_):
        learner, ids = ocb.SquareCB(3, ocb.oracles.SGD(), seed=0), []
        for turn in range(10_000):
            decision = learner.choose([turn % 7])
            learner.learn(decision, loss=decision.index / 2)
            ids.append(decision.id)
        return [*ids, *learner.choose_batch([[1.0]] * 5000).id], decision.probability

    ids, probabilities = zip(*at_once(play), strict=True)
    assert len(np.unique(ids)) == THREADS * 15_000
    assert set(probabilities) == {play(0)[1]}


def test_the_ids_of_short_lived_threads_are_spread_evenly():
    learner = ocb.SquareCB(2, ocb.oracles.SGD())
    ids = [id for _ in range(8) for id in at_once(lambda _: learner.choose().id)]
    assert {id % 8 for id in ids} == set(range(8))


def test_each_thread_offers_its_own_actions():
    learner = ocb.SquareCB(None, ocb.oracles.SGD())

    def offer(number):
        actions = [f"{number}a", f"{number}b"]
        return {learner.choose(None, actions).action[0] for _ in range(20_000)}

    assert at_once(offer) == [{str(number)} for number in range(THREADS)]


def test_the_first_use_of_parsed_actions(tmp_path):
    events = (f"shared | u\n0:1:0.5 | a{row}\n| b{row}\n" for row in range(2000))
    (tmp_path / "log").write_text("\n".join(events))
    log, untouched = (ocb.read_log(tmp_path / "log") for _ in range(2))
    expected = [untouched.actions_at(row) for row in range(2000)]
    assert (
        at_once(lambda _: [log.actions_at(row) for row in range(2000)] == expected)
        == [True] * THREADS
    )


def test_a_fitted_policy(rng):
    contexts = rng.normal(size=(THREADS, 2000, 5))
    policy = ocb.policies.Regression(5)(contexts[0], contexts[0])
    expected = [policy(own) for own in contexts]
    assert all(
        at_once(lambda n: all((policy(contexts[n]) == expected[n]).all() for _ in range(50)))
    )
