"""Action counts and generated inputs for the kernel tests."""

import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

# Every remainder of every vector width, on both sides of each change of layout.
each_action_count = pytest.mark.parametrize("actions", [*range(1, 71), 1000, 10_000])


def prediction_rows(low=0.0, high=1.0):
    return arrays(float, st.integers(1, 70), elements=st.floats(low, high))


# Both sides of each change in the width of a lookup or of a cell.
each_lookup_width = pytest.mark.parametrize("actions", [*range(1, 18), 33, 100, 256, 257, 1000])


def random_table(rng, rounds, policies, actions, dtype=None):
    dtype = dtype or ("uint8" if actions <= 256 else "uint16")
    return rng.integers(actions, size=(rounds, policies), dtype=dtype)


def scan_arguments(rng, table, actions):
    """Valid arguments for each kernel that scans a table, by the kernel's name."""
    rounds, policies = table.shape
    return {
        "policy_losses": {
            "table": table,
            "played": rng.integers(actions, size=rounds),
            "losses": rng.random(rounds) * (rng.random(rounds) < 0.7),
            "probabilities": rng.uniform(0.01, 1, rounds),
        },
        "policy_variances": {"table": table, "weights": rng.uniform(0.01, 1, (rounds, actions))},
        "exp_weights": {
            "losses": rng.uniform(0, 50, policies),
            "eta": 0.3,
            "advice": table[0],
            "actions": actions,
        },
    }
