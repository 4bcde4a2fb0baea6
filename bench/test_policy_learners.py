"""Whole runs of the learners over policies: beside NumPy, and as the rounds grow."""

import timeit

import numpy as np
import numpy_learners
import pytest
from policy_problems import FAMILIES, LEARNERS, Rounds, graded, linear
from ratios import OURS, Comparison, Report, verdict

import oraclecb as ocb

POLICIES, ROUNDS = 100_000, 10_000
RUNS = {
    contexts: Comparison(f"Whole runs, {contexts:,} contexts", {"NumPy": 10}, "round")
    for contexts in (100, 10_000)
}
PACKING = Report("Building a Table of 100,000 policies", ("ms",))
GROWTH = Report(
    "Ten times the rounds (ms a run; target at most 15x)", ("n = 10,000", "n = 100,000", "", "")
)
CALLS = Report(
    "Oracle calls of ILOVETOCONBANDITS (n = 10,000, 20 runs; target under 300)",
    ("mean", "most", ""),
)


@pytest.fixture(scope="module", params=RUNS)
def problem(request):
    return graded(np.random.default_rng(0), request.param, POLICIES)


@pytest.fixture(scope="module")
def policies(problem):
    return problem.policies()


def best_milliseconds(work, samples=3):
    return 1e3 * min(timeit.repeat(work, repeat=samples, number=1))


@pytest.mark.parametrize("name", LEARNERS)
def test_whole_run(measure, problem, policies, name):
    rounds, contexts = problem.draw(np.random.default_rng(1), ROUNDS), len(problem.table)

    def play():
        return rounds.play(LEARNERS[name](policies, seed=0))

    regret, timing = measure([RUNS[contexts]], name, OURS, play, units=ROUNDS, rounds=3)
    timing.remark = f"regret {regret:.3f}"


@pytest.mark.parametrize("name", LEARNERS)
def test_whole_run_in_numpy(request, measure, problem, policies, name):
    rounds, contexts = problem.draw(np.random.default_rng(1), ROUNDS), len(problem.table)
    many = contexts > 100
    if many and name not in ("EpsilonGreedy", "EXP4") and not request.config.getoption("--slow"):
        pytest.skip("needs --slow")

    def play():
        return numpy_learners.LEARNERS[name](problem.table, rounds, np.random.default_rng(2))

    samples = 1 if many or name == "EXP4" else 2
    regret, timing = measure([RUNS[contexts]], name, "NumPy", play, units=ROUNDS, rounds=samples)
    timing.remark = f"regret {regret:.3f}"
    assert regret == pytest.approx(rounds.play(LEARNERS[name](policies, seed=0)), abs=0.025)


def test_building_a_table(record, problem):
    record(
        PACKING, f"{len(problem.table):,} contexts", f"{best_milliseconds(problem.policies):.1f}"
    )


def growth(name, policies, rounds):
    """The cells of a row of GROWTH."""

    def milliseconds(count):
        some = Rounds(*(array[:count] for array in rounds))
        samples = 1 if name == "EXP4" else 2
        return best_milliseconds(lambda: some.play(LEARNERS[name](policies, seed=0)), samples)

    short, long = milliseconds(ROUNDS), milliseconds(10 * ROUNDS)
    return f"{short:,.0f}", f"{long:,.0f}", f"{long / short:.1f}x", verdict(long <= 15 * short)


@pytest.mark.parametrize("name", LEARNERS)
def test_growth_over_a_table(record, problem, policies, name):
    rounds = problem.draw(np.random.default_rng(1), 10 * ROUNDS)
    record(GROWTH, f"{name}, {len(problem.table):,} contexts", *growth(name, policies, rounds))


@pytest.mark.parametrize("name", LEARNERS)
def test_growth_with_distinct_contexts(record, name):
    policies, rounds = linear(np.random.default_rng(0), 500, 10 * ROUNDS)
    record(GROWTH, f"{name}, Linear", *growth(name, policies, rounds))


@pytest.mark.parametrize("family", FAMILIES)
def test_oracle_calls(record, family):
    calls = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        problem = FAMILIES[family](rng)
        learner = ocb.ILOVETOCONBANDITS(None, problem.policies(), seed=seed)
        problem.draw(rng, ROUNDS).play(learner)
        calls.append(learner.oracle_calls)
    record(CALLS, family, f"{np.mean(calls):.0f}", str(max(calls)), verdict(max(calls) < 300))
