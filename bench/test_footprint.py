"""Import time and peak memory, each measured in fresh interpreters."""

import multiprocessing
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from policy_problems import LEARNERS, graded
from ratios import Report, verdict

import oraclecb as ocb

FOOTPRINT = Report("Import time and memory", ("figure", "target", ""))
MILLION = Report(
    "A million policies (100 contexts, n = 100,000)", ("seconds", "peak grows, MiB", "regret")
)
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

IMPORT = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import oraclecb
print(middle - start, time.perf_counter() - middle)
"""


def in_fresh_interpreter(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mebibytes():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def long_simulation():
    rng = np.random.default_rng(0)
    contexts = rng.random((2_000_000, 16), np.float32)
    labels = rng.integers(10, size=len(contexts), dtype=np.int16)
    learner = ocb.SquareCB(10, ocb.oracles.Ridge(), seed=0)
    ocb.simulate(learner, contexts[:1000], labels=labels[:1000])
    before = peak_mebibytes()
    run = ocb.simulate(learner, contexts, labels=labels)
    outputs = run.index, run.probability, run.loss, run.expected_loss
    return peak_mebibytes() - before, sum(array.nbytes for array in outputs) / 2**20


def wide_auto():
    """Every action is played before and after a drop in rewards, which starts a second model."""
    rng, size = np.random.default_rng(0), 1000
    contexts, noise = rng.normal(size=(size, size)), 0.1 * rng.random((size, size))
    in_turn = np.eye(size, dtype=bool)
    before = peak_mebibytes()
    learner = ocb.SquareCB(size, seed=0)
    for level in (0.9, 0.0):
        for mask in (in_turn, in_turn, None):
            run = ocb.simulate(learner, contexts, rewards=level + noise, mask=mask)
            assert mask is None or len(set(run.index)) == size
    return peak_mebibytes() - before


def million_policies(name):
    ocb.set_threads(1)
    rng = np.random.default_rng(0)
    problem = graded(rng, 100, 10**6)
    rounds, policies = problem.draw(rng, 10**5), problem.policies()
    before, start = peak_mebibytes(), time.perf_counter()
    regret = rounds.play(LEARNERS[name](policies, seed=0))
    return time.perf_counter() - start, peak_mebibytes() - before, regret


def test_import_time(record):
    outputs = (subprocess.check_output([sys.executable, "-c", IMPORT]) for _ in range(11))
    samples = [map(float, output.split()) for output in outputs]
    numpy, ours = (1e3 * statistics.median(times) for times in zip(*samples, strict=True))
    label = f"import oraclecb, after NumPy's {numpy:.1f} ms"
    record(FOOTPRINT, label, f"{ours:.1f} ms", "under 30 ms", verdict(ours < 30))


@needs_proc
def test_simulate_memory(record):
    grown, outputs = in_fresh_interpreter(long_simulation)
    target, met = f"its outputs, {outputs:.1f} MiB", grown <= outputs + 2  # one huge page
    record(FOOTPRINT, "growth of peak memory in simulate", f"{grown:.1f} MiB", target, verdict(met))


@needs_proc
def test_auto_memory(record):
    grown = in_fresh_interpreter(wide_auto)
    label, met = "Auto, 1,000 actions and 1,000 features", grown * 2**20 < 1e9
    record(FOOTPRINT, label, f"{grown:.1f} MiB", "under 1 GB", verdict(met))


@needs_proc
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "EXP4")) for name in LEARNERS]
)
def test_million_policies(record, name):
    seconds, grown, regret = in_fresh_interpreter(million_policies, name)
    assert regret < 0.05
    record(MILLION, name, f"{seconds:.2f}", f"{grown:.0f}", f"{regret:.3f}")
