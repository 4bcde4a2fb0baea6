"""SquareCB on real data: the native loop, and single calls from Python."""

import peers
import pytest
from ratios import OURS, Comparison

import oraclecb as ocb

SIMULATE = {
    "SGD": Comparison("simulate, SGD", {"VW": 50}, "round", on_mean=True),
    "Ridge": Comparison("simulate, Ridge", {"VW": 35}, "round", on_mean=True),
}
CALLS = Comparison("choose + learn, Ridge", {"gittins": 20}, "round", on_mean=True)


def fresh(problem, oracle):
    return ocb.SquareCB(problem.actions, getattr(ocb.oracles, oracle)(), seed=0)


@pytest.mark.parametrize("oracle", SIMULATE)
def test_simulate(measure_pass, problem, oracle):
    def play():
        learner = fresh(problem, oracle)
        return ocb.simulate(learner, problem.contexts, labels=problem.labels).mean_loss

    measure_pass([SIMULATE[oracle]], OURS, play, rounds=50)


def test_vowpal_wabbit(measure_pass, problem, tmp_path):
    peer = peers.VowpalWabbit(problem, tmp_path)
    overhead = peer.start_up_seconds()
    measure_pass(list(SIMULATE.values()), "VW", peer.play, rounds=15, overhead=overhead)


def test_choose_and_learn(measure_pass, problem):
    play = problem.call_by_call(lambda: fresh(problem, "Ridge"))
    measure_pass([CALLS], OURS, play, rounds=30)


def test_gittins(measure_pass, problem):
    measure_pass([CALLS], "gittins", peers.Gittins(problem).play, rounds=5)
