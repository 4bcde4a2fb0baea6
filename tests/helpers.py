"""Inputs and checks that several test files share."""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import oraclecb as ocb

ROOT = Path(__file__).resolve().parent.parent
NOT_FINITE = [np.nan, np.inf, -np.inf]
MEGABYTE = 2**20
# A sanitizer holds on to freed memory, and reserves terabytes of addresses.
SANITIZED = bool(re.search(r"lib[at]san", os.environ.get("LD_PRELOAD", "")))
# Seconds. It only turns a hang into a failure.
PATIENCE = 3000 if SANITIZED else 300

forks = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
each_regressor = pytest.mark.parametrize(
    "oracle", [ocb.oracles.Auto, ocb.oracles.Ridge, ocb.oracles.SGD, ocb.oracles.Logistic]
)


def python(*arguments, cwd=None, **environment):
    """Run a fresh interpreter to its end."""
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def output_of(*arguments, **options):
    finished = python(*arguments, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def in_a_fork(work):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(work()))
    child.start()
    writer.close()
    try:
        assert reader.poll(PATIENCE), "the forked child hangs"
        return reader.recv()
    finally:
        child.kill()
        child.join()


def memory_growth(setup, work):
    """How many bytes a fresh interpreter's peak memory grows by during the code `work`."""
    if sys.platform != "linux" or SANITIZED:
        pytest.skip("needs /proc and the plain allocator")
    # getrusage would start from the peak of the parent.
    peak = 'print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])'
    lines = "import numpy as np, oraclecb as ocb", setup, peak, work, peak
    before, after = map(int, output_of("-c", "\n".join(lines), cwd=ROOT).split())
    return 1024 * (after - before)


def reloaded(model, **options):
    """A copy by way of a model file."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return ocb.load(Path(folder, "model"), **options)


def refused(argument, row=None, error=ValueError):
    """Expect an error whose message names the argument and, if given, the row."""
    place = "" if row is None else rf".*\brow {row}\b"
    return pytest.raises(error, match=rf"\b{re.escape(argument)}\b{place}")


def spoiled(array, position, value):
    """A copy with one bad entry or row."""
    copy = np.array(array, dtype=np.result_type(array, value))
    copy[position] = value
    return copy


def random_mask(rng, rows, actions):
    mask = rng.random((rows, actions)) < 0.6
    mask[np.arange(rows), rng.integers(actions, size=rows)] = True
    return mask


def assert_distributions(probabilities):
    assert probabilities.dtype == np.float64
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=-1), 1, rtol=0, atol=1e-12)


def assert_drawn_from(probabilities, index):
    """Each action's count is within five deviations of what the rows lead one to expect."""
    counts = np.bincount(index, minlength=probabilities.shape[1])
    deviations = np.sqrt((probabilities * (1 - probabilities)).sum(axis=0))
    np.testing.assert_array_less(abs(counts - probabilities.sum(axis=0)), 5 * deviations + 1)
    assert (probabilities[np.arange(len(index)), index] > 0).all()


def assert_same_choices(first, second):
    """Two runs or batches of decisions agree bit for bit."""
    np.testing.assert_array_equal(first.index, second.index)
    np.testing.assert_array_equal(first.probability, second.probability)


def linear_problem(rng, rounds, actions=4, features=5):
    """Contexts, mean losses in [0, 1] that are linear in them, and 0/1 losses with those means."""
    contexts = rng.uniform(-1, 1, (rounds, features))
    weights = rng.normal(size=(features, actions))
    means = 0.5 + contexts @ (weights / abs(weights).sum(axis=0) / 2)
    return contexts, means, (rng.random(means.shape) < means).astype(float)


def regret_share(run, means, rows=slice(None)):
    """A run's regret over some rows, as a share of uniform play's."""
    best = means[rows].min(axis=1).mean()
    return (run.expected_loss[rows].mean() - best) / (means[rows].mean() - best)


def behaviour(contexts, rows, oracle=None):
    """All that a learner does on these contexts. Any change in their encoding shows in it."""
    bandit = ocb.SquareCB(3, oracle, gamma=5, seed=0)
    run = ocb.simulate(bandit, contexts, losses=np.random.default_rng(0).random((rows, 3)))
    return [*run.probability, *bandit.expected_losses(contexts).ravel()]
