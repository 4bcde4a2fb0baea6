"""Play the handwritten digits that ship with scikit-learn as a bandit problem."""

import argparse
import time
from collections.abc import Callable

import numpy as np

import oraclecb as ocb
from oraclecb._settings import integer

_DIGITS = 10
_TREES = ocb.policies.Trees(_DIGITS, depth=2)
_LEARNERS: dict[str, Callable[[int], ocb.Learner]] = {
    "SquareCB, Auto (the default)": lambda seed: ocb.SquareCB(_DIGITS, seed=seed),
    "SquareCB, Ridge": lambda seed: ocb.SquareCB(_DIGITS, ocb.oracles.Ridge(), seed=seed),
    "SquareCB, SGD": lambda seed: ocb.SquareCB(_DIGITS, ocb.oracles.SGD(), seed=seed),
    "LinUCB": lambda seed: ocb.LinUCB(_DIGITS, seed=seed),
    "ThompsonSampling": lambda seed: ocb.ThompsonSampling(_DIGITS, seed=seed),
    "ILOVETOCONBANDITS, Trees": lambda seed: ocb.ILOVETOCONBANDITS(_DIGITS, _TREES, seed=seed),
    "EpsilonGreedy, Trees": lambda seed: ocb.EpsilonGreedy(_DIGITS, _TREES, seed=seed),
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("--seed", type=int, default=0, help="for the row order and the learners")


def run(arguments: argparse.Namespace) -> None:
    """Print each learner's mean loss and speed over one pass."""
    from rich.console import Console
    from rich.table import Column, Table
    from sklearn.datasets import load_digits

    seed = integer("--seed", arguments.seed)
    images, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(digits))
    images, digits = images[order], digits[order]

    figures = (Column(title, justify="right") for title in ("mean loss", "rounds a second"))
    table = Table("learner", *figures, box=None, pad_edge=False)
    table.add_row("uniform play", f"{1 - 1 / _DIGITS:.3f}", "")
    for name, build in _LEARNERS.items():
        learner = build(seed)
        start = time.perf_counter()
        result = ocb.simulate(learner, images, labels=digits)
        speed = len(result) / (time.perf_counter() - start)
        table.add_row(name, f"{result.mean_loss:.3f}", f"{speed:,.0f}")

    console = Console(highlight=False)
    console.print(f"{len(digits):,} handwritten digits (Alpaydin and Kaynak), one pass.")
    console.print("A learner guesses each digit and is told only whether it was right.\n")
    console.print(table)
    console.print("\nA tree has four leaves, so it can name at most four of the ten digits.")
