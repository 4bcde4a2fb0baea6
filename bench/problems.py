"""Classification sets to play as bandit problems, from the folder named by ORACLECB_DATA."""

import functools
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import oraclecb as ocb

SETS = [
    "adult",
    "banking77",
    "covertype",
    "dna",
    "fashion_mnist",
    "krkopt",
    "letter",
    "mushroom",
    "pendigits",
    "satimage",
    "segment",
    "shuttle",
    "spambase",
]
# Rows, features and classes, for stand-ins when the real sets are absent.
SPEED_SETS = {
    "letter": (20_000, 16, 26),
    "satimage": (6_435, 36, 6),
    "pendigits": (10_992, 16, 10),
}


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    contexts: Any  # an array, a sparse matrix or a data frame
    labels: np.ndarray

    @property
    def actions(self) -> int:
        return int(self.labels.max()) + 1

    def __len__(self) -> int:
        return len(self.labels)

    def standardised(self) -> np.ndarray:
        """The contexts as z-scores, for peers that barely learn from raw features."""
        centred = self.contexts - self.contexts.mean(axis=0)
        deviations = centred.std(axis=0)
        return centred / (deviations + (deviations == 0))

    def call_by_call(self, build: Callable[[], ocb.Learner]) -> Callable[[], float]:
        """A function that plays one pass through `choose` and `learn`, and returns its loss."""
        rounds = list(zip(self.contexts, self.labels.tolist(), strict=True))

        def play() -> float:
            learner = build()
            choose, learn = learner.choose, learner.learn
            total = 0.0
            for context, label in rounds:
                decision = choose(context)
                reward = 1.0 if decision.index == label else 0.0
                learn(decision, reward=reward)
                total += reward
            return 1 - total / len(rounds)

        return play

    def check_learned(self, mean_loss: float) -> None:
        """Speed counts only if the loss is five standard errors under uniform play's."""
        uniform = 1 - 1 / self.actions
        limit = uniform - 5 * np.sqrt(uniform * (1 - uniform) / len(self))
        assert mean_loss < limit, f"{self.name}: lost {mean_loss:.3f}, uniform play {uniform:.3f}"


def data_file(name: str) -> Path:
    """The path of a file in the data folder; FileNotFoundError if either is missing."""
    folder = os.environ.get("ORACLECB_DATA")
    if not folder or not (path := Path(folder, name)).exists():
        raise FileNotFoundError(
            f"set ORACLECB_DATA to a folder with {name} (docs/running-benchmarks.md)"
        )
    return path


@functools.cache
def load(name: str) -> Problem:
    """A real set: raw features as float64, in file order."""
    with np.load(data_file(f"{name}.npz" if name in SETS else f"more/{name}.npz")) as arrays:
        return Problem(name, np.ascontiguousarray(arrays["X"], np.float64), arrays["y"])


@functools.cache
def load_or_generate(name: str) -> Problem:
    """A real set or, for one of `SPEED_SETS` that is absent, Gaussian clusters of its shape."""
    try:
        return load(name)
    except FileNotFoundError:
        if name not in SPEED_SETS:
            raise
        return clusters(f"like {name}", *SPEED_SETS[name])


def clusters(name: str, rows: int, features: int, classes: int, seed: int = 0) -> Problem:
    """Gaussian clusters, one for each class."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    contexts = rng.normal(size=(classes, features))[labels] + rng.normal(size=(rows, features))
    return Problem(name, contexts, labels)


def uniform_log(problem: Problem) -> ocb.Log:
    """One event for each row, from a logger that plays uniformly."""
    played = np.random.default_rng(0).integers(problem.actions, size=len(problem))
    return ocb.Log(problem.contexts, played, reward=played == problem.labels)


def peer_losses() -> dict[str, dict[str, float]]:
    """The peers' recorded mean losses, by set and then by peer."""
    files = (data_file(f"{folder}peer_losses.json") for folder in ("", "more/"))
    return {name: row for file in files for name, row in json.loads(file.read_text()).items()}
