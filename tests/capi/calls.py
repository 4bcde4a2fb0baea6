"""One call of each kernel, as Python and as C take it."""

from typing import NamedTuple

import numpy as np

ROUNDS, POLICIES, ACTIONS = 20, 70, 3
KERNELS = (
    "inverse_gap",
    "certificate",
    "policy_losses",
    "policy_variances",
    "exp_weights",
    "low_variance_weights",
)


class Call(NamedTuple):
    arguments: list
    options: dict
    in_c: list  # all but `out`


def call_of(kernel, dtype=np.uint8):
    rng = np.random.default_rng(0)
    table = rng.integers(ACTIONS, size=(ROUNDS, POLICIES)).astype(dtype)
    shaped = [table, table.itemsize, ROUNDS, POLICIES]
    predictions, totals = rng.random((ROUNDS, ACTIONS)), rng.random(POLICIES)
    shares = rng.dirichlet(np.ones(ACTIONS), ROUNDS)
    mask = np.arange(ACTIONS) != rng.integers(ACTIONS, size=(ROUNDS, 1))
    masked = mask / 2
    logged = [rng.integers(ACTIONS, size=ROUNDS), rng.random(ROUNDS), shares[:, 0].copy()]
    return {
        "inverse_gap": Call(
            [predictions, 9.0], {"mask": mask}, [predictions, mask, ROUNDS, ACTIONS, 9.0]
        ),
        "certificate": Call(
            [masked, predictions, 2.0],
            {"mask": mask},
            [masked, predictions, mask, ROUNDS, ACTIONS, 2.0],
        ),
        "policy_losses": Call([table, *logged], {}, [*shaped, *logged]),
        "policy_variances": Call([table, shares], {}, [*shaped, shares, ACTIONS]),
        "exp_weights": Call(
            [totals, 2.0, table[0], ACTIONS],
            {},
            [totals, 2.0, table[0], table.itemsize, POLICIES, ACTIONS],
        ),
        "low_variance_weights": Call(
            [table, ACTIONS, 0.1, totals], {}, [*shaped, ACTIONS, 0.1, totals]
        ),
    }[kernel]
