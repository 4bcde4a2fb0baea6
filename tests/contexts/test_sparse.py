"""SciPy's sparse rows and matrices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import oraclecb as ocb
from tests.helpers import MEGABYTE, NOT_FINITE, behaviour, each_regressor, memory_growth, refused

ROWS, WIDE = 30, 500


@pytest.fixture
def dense(rng):
    cells = np.zeros((ROWS, WIDE))
    cells[1:, ::50] = rng.integers(3, size=(ROWS - 1, WIDE // 50))
    return cells


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_format_whole_and_row_by_row(dense, layout, family):
    held = getattr(sparse, f"{layout}_{family}")
    expected, rows = behaviour(sparse.csr_array(dense), ROWS), [held(x[None]) for x in dense]
    assert behaviour(held(dense), ROWS) == behaviour(rows, ROWS) == expected
    bandit = ocb.SquareCB(3, gamma=5, seed=0)
    ocb.simulate(bandit, held(dense), labels=np.arange(ROWS) % 3)
    assert_array_equal([bandit.choose(x).probabilities for x in rows], bandit.probabilities(rows))


@pytest.mark.parametrize("held", [sparse.coo_array, sparse.dok_array])
def test_rows_of_one_dimension(dense, held):
    assert behaviour([held(x) for x in dense], ROWS) == behaviour(sparse.csr_array(dense), ROWS)
    assert '"sparse_context"' in ocb.SquareCB(2).choose(held(dense[1])).to_json()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_dtypes(dense, dtype):
    flags = sparse.csr_array(dense > 0)
    assert behaviour(flags.astype(dtype), ROWS) == behaviour(flags.astype(float), ROWS)


def test_stored_zeros_repeats_and_order_do_not_matter(dense):
    columns = np.tile(np.arange(WIDE)[::-1], 2 * ROWS)
    cells = np.hstack([dense[:, ::-1] + 1, -np.ones_like(dense)]).ravel()
    untidy = sparse.csr_array((cells, columns, 2 * WIDE * np.arange(ROWS + 1)))
    assert behaviour(untidy, ROWS) == behaviour(sparse.csr_array(dense), ROWS)
    assert untidy.nnz == 2 * dense.size


def test_a_narrow_matrix_equals_the_dense_one(dense):
    assert behaviour(sparse.csr_array(dense[:, ::50]), ROWS) == behaviour(dense[:, ::50], ROWS)


@each_regressor
def test_words_are_learned(rng, oracle):
    labels = rng.integers(3, size=8000)
    words = np.column_stack(
        [rng.integers(100, size=8000) * 3 + labels, rng.integers(300, 10**7, 8000)]
    )
    texts = sparse.csr_array((np.ones(16_000), words.ravel(), 2 * np.arange(8001)), (8000, 10**7))
    bandit = ocb.SquareCB(3, oracle(), seed=0)
    ocb.simulate(bandit, texts, labels=labels)
    assert (bandit.predict(texts) == labels).mean() > 0.85


def test_memory_follows_the_cells_and_not_the_columns():
    setup = """if True:
        from scipy import sparse
        rows = sparse.csr_array((np.ones(500), np.arange(500) << 30, np.arange(501)), (500, 2**40))
    """
    work = "ocb.simulate(ocb.SquareCB(3), rows, labels=np.arange(500) % 3)"
    assert memory_growth(setup, work) < 10 * MEGABYTE


@pytest.mark.parametrize("value", NOT_FINITE)
def test_a_bad_cell_is_named(dense, value):
    dense[7, 123] = value
    with pytest.raises(ValueError, match=r"contexts \(row 7\).*column 123"):
        ocb.SquareCB(2).choose_batch(sparse.csc_array(dense))
    with pytest.raises(ValueError, match=r"context holds.*column 123"):
        ocb.SquareCB(2).choose(sparse.csr_array(dense[7:8]))


def test_rows_that_do_not_fit(dense):
    bandit, row = ocb.SquareCB(2), sparse.csr_array(dense[1:2])
    bandit.choose(row)
    for bad in row[:, 1:], sparse.csr_array(dense), row * 1j, dense[0], {"a": 1}:
        with refused("context", error=(TypeError, ValueError)):
            bandit.choose(bad)
    for bad in None, row[:, 1:], sparse.csr_array(dense[:2, :250]), {"a": 1}:
        with refused("contexts", 1, (TypeError, ValueError)):
            bandit.choose_batch([row, bad])
