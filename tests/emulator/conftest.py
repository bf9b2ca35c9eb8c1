import pytest

from tests.emulator import emulated_cupy


@pytest.fixture
def gpu():
    with emulated_cupy() as machine:
        yield machine
