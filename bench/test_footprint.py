"""Import time and peak memory, each measured in fresh interpreters."""

import statistics
import subprocess
import sys

import pytest
from ratios import verdict

IMPORT = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import oraclecb
print(middle - start, time.perf_counter() - middle)
"""

MEMORY = """
import pathlib, numpy as np, oraclecb as ocb

def peak():
    status = pathlib.Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])

rng = np.random.default_rng(0)
contexts = rng.random((2_000_000, 16), np.float32)
labels = rng.integers(10, size=len(contexts), dtype=np.int16)
learner = ocb.SquareCB(10, ocb.oracles.Ridge(), seed=0)
ocb.simulate(learner, contexts[:1000], labels=labels[:1000])
before = peak()
run = ocb.simulate(learner, contexts, labels=labels)
outputs = run.index, run.probability, run.loss, run.expected_loss
print(peak() - before, sum(array.nbytes for array in outputs))
"""


def figures_from(script):
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", script]).split()]


def test_import_time(note):
    samples = [figures_from(IMPORT) for _ in range(11)]
    numpy, ours = (1e3 * statistics.median(times) for times in zip(*samples, strict=True))
    note(f"import: {ours:.1f} ms after NumPy's {numpy:.1f}; target under 30: {verdict(ours < 30)}")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_simulate_memory(note):
    grown, outputs = (size / 2**20 for size in figures_from(MEMORY))
    note(
        f"simulate: peak memory grows {grown:.1f} MiB for {outputs:.1f} MiB of outputs; "
        f"target no more, give or take a 2 MiB page: {verdict(grown <= outputs + 2)}"
    )
