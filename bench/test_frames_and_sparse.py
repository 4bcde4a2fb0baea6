"""`simulate` with the default learner on a data frame, and on a sparse matrix."""

import timeit

import numpy as np
import pandas as pd
import peers
import polars as pl
import pytest
from problems import Problem, data_file
from ratios import OURS, Comparison, Report, verdict
from scipy import sparse

import oraclecb as ocb

FRAME = Comparison("adult.csv as a frame", {"one-hot": 0.5}, "round")
SPARSE = Comparison("Sparse BANKING77", {"VW": 2}, "round")
COLUMNS = Comparison("Ten times the columns", {"as it is": 0.8}, "round")
VW_RUNS = Report("Vowpal Wabbit on sparse BANKING77", ("loss", "ns a round"))
LOSSES = Report("Loss on frames and sparse rows", ("loss", "target", ""))

VW_SETTINGS = [
    "--squarecb",
    "--squarecb --gamma_scale 1000 -b 22",
    "--squarecb --gamma_scale 1000 -b 22 -l 2",
    "--squarecb --gamma_scale 1000 -b 22 -l 8",
    "--squarecb --gamma_scale 1000 -l 2",
    "--epsilon 0 -b 22 -l 2",
    "--epsilon 0.05 -b 22 -l 2",
    "--regcb --mellowness 0.001",
]


def path_of(name):
    try:
        return data_file(name)
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def banking():
    matrix = sparse.load_npz(path_of("sparse/banking77_X.npz")).tocsr()
    return Problem("banking77", matrix, np.load(path_of("sparse/banking77_y.npy")))


def simulate(problem):
    learner = ocb.SquareCB(problem.actions, seed=0)
    return ocb.simulate(learner, problem.contexts, labels=problem.labels).mean_loss


@pytest.fixture
def measure_simulate(measure):
    def measure_simulate(comparison, side, problem):
        options = {"units": len(problem), "rounds": 5}
        loss, timing = measure(
            [comparison], problem.name, side, lambda: simulate(problem), **options
        )
        problem.check_learned(loss)
        timing.remark = f"loss {loss:.3f}"
        return loss

    return measure_simulate


@pytest.mark.parametrize("side", [OURS, "one-hot"])
@pytest.mark.parametrize("library", ["pandas", "Polars"])
def test_adult(measure_simulate, record, library, side):
    path = path_of("adult.csv")
    frame = pd.read_csv(path)
    labels = pd.factorize(frame.pop("income"), sort=True)[0]
    if side != OURS:
        frame = np.ascontiguousarray(pd.get_dummies(frame), np.float64)
    elif library == "Polars":
        frame = pl.read_csv(path).drop("income")
    loss = measure_simulate(FRAME, side, Problem(library, frame, labels))
    if (library, side) == ("pandas", OURS):
        record(LOSSES, "adult.csv", f"{loss:.4f}", "at most 0.16", verdict(loss <= 0.16))


def test_banking(measure_simulate, banking):
    measure_simulate(SPARSE, OURS, banking)


@pytest.mark.slow
def test_banking_vowpal_wabbit(measure, record, banking, tmp_path_factory):
    runs = []
    for options in VW_SETTINGS:
        peer = peers.VowpalWabbit(banking, tmp_path_factory.mktemp("vw"), options)
        loss, overhead = peer.play(), peer.start_up_seconds()
        seconds = (timeit.timeit(peer.play, number=1) - overhead) / len(banking)
        record(VW_RUNS, options, f"{loss:.4f}", f"{seconds * 1e9:,.0f}")
        runs.append((loss, overhead, peer))
    best, overhead, peer = min(runs, key=lambda run: run[0])
    banking.check_learned(best)
    options = {"units": len(banking), "rounds": 3, "overhead": overhead}
    measure([SPARSE], banking.name, "VW", peer.play, **options)[1].remark = f"loss {best:.3f}"
    loss = simulate(banking)
    record(LOSSES, "sparse BANKING77", f"{loss:.4f}", "below VW's best", verdict(loss < best))


@pytest.mark.parametrize(("side", "factor"), [(OURS, 10), ("as it is", 1)])
def test_columns(measure_simulate, banking, side, factor):
    matrix = banking.contexts
    shape = matrix.shape[0], factor * matrix.shape[1]
    spread = sparse.csr_array((matrix.data, factor * matrix.indices, matrix.indptr), shape)
    measure_simulate(COLUMNS, side, Problem(banking.name, spread, banking.labels))
