"""Action counts and generated inputs for the kernel tests."""

import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

# Every remainder of every vector width, on both sides of each change of layout.
each_action_count = pytest.mark.parametrize("actions", [*range(1, 71), 1000, 10_000])


def prediction_rows(low=0.0, high=1.0):
    return arrays(float, st.integers(1, 70), elements=st.floats(low, high))
