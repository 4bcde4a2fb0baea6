import pytest

from tests.estimators.parts import CALLS


@pytest.fixture
def calls():
    CALLS.clear()
    yield CALLS
    CALLS.failing = None
