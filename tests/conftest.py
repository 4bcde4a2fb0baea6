import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import oraclecb as ocb

pytest.register_assert_rewrite("tests.helpers", "tests.battery.case")

# The same examples on every run, however busy the machine.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "simd: also run on each other SIMD path of this CPU")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def set_threads():
    """`ocb.set_threads`, undone after the test."""
    before = ocb._core.threads()
    yield ocb.set_threads
    ocb.set_threads(before)
