"""Every learner and oracle over regression through every interface, on generated clusters."""

import functools
import timeit

import numpy as np
import pandas as pd
import peers
import pytest
from problems import clusters, uniform_log
from ratios import OURS, Comparison, Report
from scipy import sparse

import oraclecb as ocb

# Rounds, features and actions.
SIZES = {
    "usual": (5000, 24, 8),
    "10x rounds": (50_000, 24, 8),
    "10x features": (5000, 240, 8),
    "10x actions": (5000, 24, 80),
}
ORACLES = "SGD", "Ridge", "Logistic", "Auto"
RULES = "FastCB", "FALCON", "Softmax", "EpsilonGreedy", "LinUCB", "ThompsonSampling"
ROUTES = "simulate", "vector", "list", "dict", "batch 4", "batch 250", "frame", "sparse", "log"
INTERFACES = Report(
    "Every interface (ns a round; save and load in microseconds)",
    (*ROUTES, "predict", "save", "load"),
)
BATCHES = Comparison("LinUCB in batches of 250", {"MABWiser": 2}, "round")
WARM_START = Comparison("A warm start of LinUCB", {"MABWiser": 2}, "event")
LOOPS = Comparison("simulate over SGD, by rule", {"VW": 2}, "round")
VW_RULES = {"SquareCB": "--squarecb", "EpsilonGreedy": "--epsilon 0.05", "Softmax": "--softmax"}


@functools.cache
def problem_of(size):
    return clusters(size, *SIZES[size], seed=1)


def call_by_call(learner, contexts, labels):
    for context, label in zip(contexts, labels, strict=True):
        decision = learner.choose(context)
        learner.learn(decision, reward=decision.index == label)


def in_batches(learner, problem, size):
    for start in range(0, len(problem), size):
        decisions = learner.choose_batch(problem.contexts[start : start + size])
        learner.learn(decisions, reward=decisions.index == problem.labels[start : start + size])


def routes(problem):
    """For each of `ROUTES`, a function that takes a fresh learner through all the rounds."""
    (rows, features), labels = problem.contexts.shape, problem.labels
    frame = pd.DataFrame(problem.contexts).add_prefix("x")
    # As many non-zeros a row, each of which falls on one of 100 columns.
    columns = 100 * np.arange(features) + np.random.default_rng(0).integers(
        100, size=(rows, features)
    )
    wide = sparse.csr_array(
        (problem.contexts.ravel(), columns.ravel(), features * np.arange(rows + 1))
    )
    whole = functools.partial(ocb.simulate, labels=labels)
    single = functools.partial(call_by_call, labels=labels.tolist())
    log = uniform_log(problem)
    return [
        functools.partial(whole, contexts=problem.contexts),
        functools.partial(single, contexts=list(problem.contexts)),
        functools.partial(single, contexts=problem.contexts.tolist()),
        functools.partial(single, contexts=frame.to_dict("records")),
        functools.partial(in_batches, problem=problem, size=4),
        functools.partial(in_batches, problem=problem, size=250),
        functools.partial(whole, contexts=frame),
        functools.partial(whole, contexts=wide),
        lambda learner: learner.learn_log(log),
    ]


@pytest.mark.parametrize(
    ("rule", "oracle", "size"),
    [("SquareCB", oracle, size) for oracle in ORACLES for size in SIZES]
    + [(rule, "Ridge", size) for rule in RULES for size in ("usual", "10x actions")],
)
def test_every_interface(record, tmp_path, rule, oracle, size):
    problem, path = problem_of(size), tmp_path / "model.ocb"

    def fresh():
        return getattr(ocb, rule)(problem.actions, getattr(ocb.oracles, oracle)(), seed=0)

    def seconds(work):
        return min(timeit.repeat(work, number=1, repeat=3))

    trained = fresh()
    problem.check_learned(ocb.simulate(trained, problem.contexts, labels=problem.labels).mean_loss)
    passes = [seconds(lambda route=route: route(fresh())) for route in routes(problem)]
    passes.append(seconds(lambda: trained.predict(problem.contexts)))
    files = seconds(lambda: trained.save(path)), seconds(lambda: ocb.load(path))
    cells = [1e9 * each / len(problem) for each in passes] + [1e6 * each for each in files]
    record(INTERFACES, f"{rule}, {oracle}, {size}", *(f"{cell:,.0f}" for cell in cells))


@pytest.mark.parametrize("side", [OURS, "MABWiser"])
@pytest.mark.parametrize("size", SIZES)
def test_batches(measure, size, side):
    problem = problem_of(size)
    if side == OURS:

        def work():
            in_batches(ocb.LinUCB(problem.actions, ocb.oracles.Ridge(), seed=0), problem, 250)
    else:
        work = functools.partial(peers.MabWiser(problem).play_batches, 250)
    measure([BATCHES], size, side, work, units=len(problem), rounds=2)


@pytest.mark.parametrize("side", [OURS, "MABWiser"])
@pytest.mark.parametrize("size", SIZES)
def test_warm_start(measure, size, side):
    problem = problem_of(size)
    log = uniform_log(problem)
    if side == OURS:

        def work():
            ocb.LinUCB(problem.actions, ocb.oracles.Ridge()).learn_log(log)
    else:
        work = functools.partial(
            peers.MabWiser(problem).fit, log.action, log.action == problem.labels
        )
    measure([WARM_START], size, side, work, units=len(problem), rounds=3)


@pytest.mark.parametrize("side", [OURS, "VW"])
@pytest.mark.parametrize("size", ["usual", "10x features", "10x actions"])
@pytest.mark.parametrize("rule", VW_RULES)
def test_loops(measure, tmp_path, rule, size, side):
    problem, overhead = problem_of(size), 0.0
    if side == OURS:

        def work():
            learner = getattr(ocb, rule)(problem.actions, ocb.oracles.SGD(), seed=0)
            return ocb.simulate(learner, problem.contexts, labels=problem.labels).mean_loss
    else:
        peer = peers.VowpalWabbit(problem, tmp_path, VW_RULES[rule])
        work, overhead = peer.play, peer.start_up_seconds()
    options = {"units": len(problem), "rounds": 3, "overhead": overhead}
    loss, timing = measure([LOOPS], f"{rule}, {size}", side, work, **options)
    timing.remark = f"loss {loss:.3f}"
