"""Experiments and evaluation on any `concurrent.futures` executor, or on Dask."""

from oraclecb.parallel._evaluate import evaluate
from oraclecb.parallel._grid import run_grid

__all__ = ["evaluate", "run_grid"]
