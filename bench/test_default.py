"""The default learner's native loop, and LinUCB from Python, on real data."""

import peers
import pytest
from problems import SETS, SPEED_SETS, Problem, load_or_generate
from ratios import OURS, Comparison

import oraclecb as ocb

SIMULATE = Comparison("simulate, Auto", {"VW": 3}, "round", on_mean=True)
CALLS = Comparison("choose + learn, LinUCB", {"MABWiser": 200}, "round", on_mean=True)
# MABWiser takes milliseconds a round, so both sides play only the start of a set.
FIRST_ROWS = 2000


class TestAuto:
    @pytest.fixture(params=SETS)
    def problem(self, request):
        try:
            return load_or_generate(request.param)
        except FileNotFoundError as error:
            pytest.skip(str(error))

    def test_simulate(self, measure_pass, problem):
        def play():
            learner = ocb.SquareCB(problem.actions, seed=0)
            return ocb.simulate(learner, problem.contexts, labels=problem.labels).mean_loss

        measure_pass([SIMULATE], OURS, play, rounds=5)

    def test_vowpal_wabbit(self, measure_pass, problem, tmp_path):
        peer = peers.VowpalWabbit(problem, tmp_path)
        measure_pass([SIMULATE], "VW", peer.play, rounds=5, overhead=peer.start_up_seconds())


class TestLinUCB:
    @pytest.fixture(params=SPEED_SETS)
    def problem(self, request):
        whole = load_or_generate(request.param)
        return Problem(whole.name, whole.contexts[:FIRST_ROWS], whole.labels[:FIRST_ROWS])

    def test_choose_and_learn(self, measure_pass, problem):
        play = problem.call_by_call(lambda: ocb.LinUCB(problem.actions, seed=0))
        measure_pass([CALLS], OURS, play, rounds=30)

    def test_mabwiser(self, measure_pass, problem):
        measure_pass([CALLS], "MABWiser", peers.MabWiser(problem).play, rounds=1)
