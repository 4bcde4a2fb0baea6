"""Dict contexts and actions with features, call by call from Python."""

import functools
import time

import numpy as np
import pytest
from ratios import OURS, Comparison, Report, verdict
from routing import Gittins, Ours, VowpalWabbit, World
from test_footprint import in_fresh_interpreter, needs_proc, peak_mebibytes

import oraclecb as ocb

SGD_GITTINS = Comparison("Dicts, SGD against gittins", {"gittins": 5}, "round")
SGD_VW = Comparison("Dicts, SGD against VW", {"VW": 20}, "round")
AUTO = Comparison("Dicts, Auto against gittins", {"gittins": 4}, "round")
MANY = Comparison("10,000 actions with features", {"VW": 5}, "round")
REGRET = Report(
    "Regret on dicts (as a share of uniform play's; target Auto below both peers)",
    ("Auto", "SGD", "gittins", "gittins tuned", "VW", "VW tuned", ""),
)
LONG = Report(
    "Ten million rounds (latencies in microseconds)",
    ("peak MiB", "regret", "choose median", "99.9%", "most", "learn median", "99.9%", "most"),
)

CASES = "given once", "on each call", "10 of 100, changing"
# The first of each is the peer as it comes.
GITTINS_SETTINGS = [{}, {"bits": 12}, {"bits": 12, "epsilon": 0.02}] + [
    {"bits": bits, "forgetfulness": 0.9999} for bits in (10, 12, 14)
]
VW_SETTINGS = ["--squarecb", "--epsilon 0.05"] + [
    f"--squarecb --gamma_scale {scale} -l {rate}" for scale in (10, 1000) for rate in (0.05, 0.2, 1)
]


def draw(case, count, seed=0):
    return World(seed, 100).draw(count, 10) if case == CASES[2] else World(seed).draw(count)


@pytest.fixture
def measure_player(measure):
    def measure_player(comparisons, case, side, player, drawn, rounds):
        played, timing = measure(
            comparisons, case, side, player.play, units=len(drawn), rounds=rounds
        )
        drawn.check_learned(played)
        timing.remark = f"regret {drawn.regret(played):.2f}"

    return measure_player


@pytest.mark.parametrize("case", CASES)
class TestTenActions:
    rounds = staticmethod(functools.cache(lambda case: draw(case, 5000)))

    @pytest.mark.parametrize("oracle", ["SGD", "Auto"])
    def test_ours(self, measure_player, case, oracle):
        tables = [AUTO] if oracle == "Auto" else [SGD_GITTINS, SGD_VW]
        player = Ours(self.rounds(case), oracle, once=case == CASES[0])
        measure_player(tables, case, OURS, player, self.rounds(case), 9)

    def test_gittins(self, measure_player, case):
        player = Gittins(self.rounds(case))
        measure_player([SGD_GITTINS, AUTO], case, "gittins", player, self.rounds(case), 5)

    def test_vowpal_wabbit(self, measure_player, case):
        player = VowpalWabbit(self.rounds(case))
        measure_player([SGD_VW], case, "VW", player, self.rounds(case), 3)


@pytest.mark.slow
@pytest.mark.parametrize("case", [CASES[0], CASES[2]])
def test_regret(record, case):
    worlds = [draw(case, 10_000, seed) for seed in range(1000, 1010)]

    def regret(player, *arguments, **settings):
        return np.mean([w.regret(player(w, *arguments, **settings).play()) for w in worlds])

    auto, sgd = regret(Ours, "Auto"), regret(Ours, "SGD")
    gittins = [regret(Gittins, **settings) for settings in GITTINS_SETTINGS]
    vw = [regret(VowpalWabbit, options) for options in VW_SETTINGS]
    cells = [f"{x:.3f}" for x in (auto, sgd, gittins[0], min(gittins), vw[0], min(vw))]
    record(REGRET, case, *cells, verdict(auto < min(*gittins, *vw)))


@pytest.mark.slow
def test_many_actions_vowpal_wabbit(measure_player):
    drawn = World(0, 10_000).draw(500)
    # At its default gamma, SquareCB plays so many actions almost uniformly.
    player = VowpalWabbit(drawn, "--epsilon 0.05 -l 0.02", once=True)
    measure_player([MANY], CASES[0], "VW", player, drawn, 1)


def test_many_actions(measure_player):
    drawn = World(0, 10_000).draw(500)
    measure_player([MANY], CASES[0], OURS, Ours(drawn, once=True), drawn, 3)


def long_run(parts=10, draws=100, size=10_000):
    """Every context is new, and also holds an id that never recurs."""
    ocb.set_threads(1)
    world, clock, rows = World(0), time.perf_counter_ns, []
    bandit = ocb.SquareCB(world.actions, seed=0)
    times = np.zeros((draws, size, 2), np.float32)
    for _ in range(parts):
        regrets = []
        for block in times:
            drawn, played, spans = world.draw(size), [], []
            for context, clicks in zip(drawn.contexts, drawn.clicks, strict=True):
                context["request"] = f"r{bandit.rounds}"
                start = clock()
                decision = bandit.choose(context)
                middle = clock()
                bandit.learn(decision, reward=clicks[decision.index])
                end = clock()
                spans += middle - start, end - middle
                played.append(decision.index)
            block.flat = spans
            regrets.append(drawn.regret(played))
        latencies = np.percentile(times.reshape(-1, 2), [50, 99.9, 100], axis=0).T.ravel() / 1e3
        rows.append((bandit.rounds, peak_mebibytes(), np.mean(regrets), latencies))
    return rows


@needs_proc
@pytest.mark.slow
def test_long_run(record):
    for rounds, peak, regret, latencies in in_fresh_interpreter(long_run):
        assert regret < 0.5
        cells = [f"{x:,.1f}" for x in latencies]
        record(LONG, f"to {rounds:,}", f"{peak:.1f}", f"{regret:.3f}", *cells)
