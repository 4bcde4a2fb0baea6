"""Each feature on a small and a large input, beside a peer or the work that it cannot avoid.

Times are of the processor, summed over any threads. The last column is our time over the
yardstick's, so the largest figures show where to work next.
"""

import contextlib
import io
import time
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from problems import clusters
from ratios import Report

import oraclecb as ocb
from oraclecb.cli import main

SURVEY = Report("Features beside their yardsticks (ns a row)", ("ours", "yardstick", "its", "gap"))
FEATURES = 12
# Actions for single calls and batches, and events for logs and files.
ACTIONS, EVENTS = {"small": 8, "large": 200}, {"small": 1000, "large": 100_000}
CALLS = 2000

pytestmark = pytest.mark.parametrize("size", ["small", "large"])


@pytest.fixture
def beside(record, size):
    def nanoseconds(work, rows):
        times = []
        while len(times) < 2 or (len(times) < 7 and sum(times) < 0.1):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return 1e9 * min(times) / rows

    def beside(feature, work, yardstick, other, rows):
        ours, its = nanoseconds(work, rows), nanoseconds(other, rows)
        cells = f"{ours:,.0f}", yardstick, f"{its:,.0f}", f"{ours / its:.2f}x"
        record(SURVEY, f"{feature}, {size}", *cells)

    return beside


@cache
def problem_of(rows, actions):
    return clusters("clusters", rows, FEATURES, actions, seed=1)


def trained(actions, **options):
    problem = problem_of(CALLS, actions)
    learner = ocb.SquareCB(actions, ocb.oracles.SGD(), seed=0, **options)
    ocb.simulate(learner, problem.contexts, labels=problem.labels)
    return learner


def each(call, *columns):
    def work():
        for row in zip(*columns, strict=True):
            call(*row)

    return work


def choose_and_learn(learner, context, label):
    decision = learner.choose(context)
    learner.learn(decision, reward=decision.action == label)


def as_text(row):
    return " ".join(f"f{i}:{x:.4g}" for i, x in enumerate(row))


def test_options_of_a_draw(beside, size):
    actions = ACTIONS[size]
    plain, floored = trained(actions), trained(actions, min_probability=0.1 / actions)
    contexts, keys = problem_of(CALLS, actions).contexts, [f"user{n}" for n in range(CALLS)]
    rows, slots = list(contexts), 3 if size == "small" else 10
    one = "choose", each(lambda x: plain.choose(x), rows), CALLS
    many = "choose_batch", partial(plain.choose_batch, contexts), CALLS
    beside("key", each(lambda x, key: plain.choose(x, key=key), rows, keys), *one)
    beside("key in a batch", partial(plain.choose_batch, contexts, key=keys), *many)
    beside("min_probability", each(lambda x: floored.choose(x), rows), *one)
    beside("min_probability in a batch", partial(floored.choose_batch, contexts), *many)
    beside("rank", each(lambda x: plain.rank(x, k=slots), rows), *one)
    beside("rank_batch", partial(plain.rank_batch, contexts, k=slots), *many)


def test_wrappers(beside, size, tmp_path):
    actions = ACTIONS[size]
    problem, ids = problem_of(CALLS, actions), list(range(actions))
    rows = (
        pd.DataFrame(problem.contexts).add_prefix("x").to_dict("records"),
        problem.labels.tolist(),
    )

    def fresh(actions=actions):
        return ocb.SquareCB(actions, ocb.oracles.SGD(), seed=0)

    def through_pending(pending, context, label):
        decision = pending.choose(context)
        pending.report(decision.id, reward=decision.action == label)

    def through_coba(learner, context, label):
        action, probability, extra = learner.predict(context, ids)
        learner.learn(context, action, float(action == label), probability, **extra)

    def through_river(policy, context, label):
        action = policy.pull(ids, context)
        policy.update(action, context, float(action == label))

    alone = "the learner alone", each(partial(choose_and_learn, fresh()), *rows), CALLS
    for name, path in ("Pending", None), ("Pending on SQLite", tmp_path / "pending"):
        with ocb.Pending(fresh(), timeout=600, reward=0, path=path) as pending:
            beside(name, each(partial(through_pending, pending), *rows), *alone)
    beside("as_coba", each(partial(through_coba, ocb.adapters.as_coba(fresh(None))), *rows), *alone)
    pytest.importorskip("river")
    policy = ocb.adapters.as_river(fresh(None))
    beside("as_river", each(partial(through_river, policy), *rows), *alone)


@pytest.mark.parametrize("kind", ["Cover", "ILOVETOCONBANDITS"])
def test_learners_over_policies(beside, size, kind):
    actions = min(ACTIONS[size], 40)
    problem, make = problem_of(CALLS, actions), partial(getattr(ocb, kind), actions, seed=0)
    labels, lines = problem.labels.tolist(), [f"| {as_text(row)}" for row in problem.contexts]

    def theirs():
        options = f"--cb_explore {actions} --cover 4 --quiet"
        workspace = pytest.importorskip("vowpalwabbit").Workspace(options)
        for line, label in zip(lines, labels, strict=True):
            best = max(shares := workspace.predict(line))
            action = shares.index(best)
            workspace.learn(f"{action + 1}:{-(action == label)}:{best} {line}")

    def in_batches():
        learner = make()
        for start in range(0, CALLS, 250):
            decisions = learner.choose_batch(problem.contexts[start : start + 250])
            learner.learn(decisions, reward=decisions.index == problem.labels[start : start + 250])

    def call_by_call():
        each(partial(choose_and_learn, make()), problem.contexts, labels)()

    beside(kind, call_by_call, "Vowpal Wabbit", theirs, CALLS)
    beside(f"{kind} in batches", in_batches, "Vowpal Wabbit", theirs, CALLS)


@cache
def log_of(events):
    problem = problem_of(events, 8)
    played = np.random.default_rng(0).integers(8, size=events)
    contexts = problem.contexts.round(4)
    return ocb.Log(contexts, played, probability=1 / 8, reward=played == problem.labels, actions=8)


def test_estimates(beside, size):
    log, learner = log_of(EVENTS[size]), trained(8)

    def with_numpy():
        terms = learner.probabilities(log.contexts)[np.arange(len(log)), log.index]
        terms *= log.reward / log.probability
        return terms.mean(), terms.std()

    def by_action():
        terms = log.reward / log.probability
        return np.bincount(log.index, terms), np.bincount(log.index, terms**2)

    ips = "probabilities and NumPy", with_numpy, len(log)
    fit = "learn_log with Auto", lambda: ocb.SquareCB(8).learn_log(log), len(log)
    beside("evaluate, ips", partial(ocb.evaluate, learner, log, method="ips"), *ips)
    beside("compare, ips", partial(ocb.compare, learner, None, log, method="ips"), *ips)
    beside("evaluate", partial(ocb.evaluate, learner, log), *fit)
    beside("compare, anytime", partial(ocb.compare, learner, None, log, anytime=True), *fit)
    beside("report", partial(ocb.report, learner, log), *fit)
    beside(
        "compare_actions", partial(ocb.compare_actions, log), "NumPy's sums", by_action, len(log)
    )


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert main([str(each) for each in arguments]) == 0


def vowpal_wabbit(*arguments):
    workspace = pytest.importorskip("vowpalwabbit").Workspace
    running = workspace(arg_list=[*map(str, arguments), "--quiet"])
    if not running.parser_ran:
        running.run_parser()
    running.finish()


def test_files_and_commands(beside, size, tmp_path):
    polars, log = pytest.importorskip("polars"), log_of(EVENTS[size])
    frame = polars.DataFrame(log.contexts).with_columns(
        action=log.index + 1, reward=1.0 * log.reward, probability=log.probability.copy()
    )
    for kind in "csv", "parquet", "ndjson":
        getattr(frame, f"write_{kind}")(path := tmp_path / f"log.{kind}")
        peer = partial(getattr(polars, f"read_{kind}"), path)
        beside(f"read_log, {kind}", partial(ocb.read_log, path), "Polars", peer, len(log))
    text, model, theirs = tmp_path / "log.vw", tmp_path / "model.ocb", tmp_path / "model.vw"
    events = zip(log.index.tolist(), log.reward.tolist(), log.contexts.tolist(), strict=True)
    text.write_text("".join(f"{a + 1}:{-1 * r}:0.125 | {as_text(x)}\n" for a, r, x in events))

    def peer(*arguments):
        return "Vowpal Wabbit", partial(vowpal_wabbit, "-d", text, *arguments), len(log)

    learning, out = peer("--cb_explore", 8, "-f", theirs), tmp_path / "out"
    beside("read_log, vw", partial(ocb.read_log, text), *peer("--cb", 8, "--noop"))
    for oracle in "auto", "sgd":
        train = partial(command, "train", text, "-o", model, "--oracle", oracle)
        beside(f"oraclecb train, {oracle}", train, *learning)
    for name, options in ("predict", []), ("predict --json", ["--json"]):
        predict = partial(command, "predict", model, text, "-o", out, *options)
        beside(f"oraclecb {name}", predict, *peer("-i", theirs, "-t", "-p", out))
    evaluate = partial(command, "evaluate", text, "--learner", "squarecb:sgd")
    beside("oraclecb evaluate", evaluate, *learning)
