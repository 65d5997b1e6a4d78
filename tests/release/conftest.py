"""`release` is a released fleetlore: 1.0, unless a test names others."""

import os

import pytest

from tests.release import released
from tests.semantic.conftest import endpoint

__all__ = ["endpoint"]

thorough = pytest.mark.skipif("FLEETLORE_TEST_SERVER" not in os.environ, reason="`make test-servers` runs it")


@pytest.fixture(scope="session")
def release(request):
    if not released.is_in_history(version := getattr(request, "param", "1.0")):
        pytest.skip(f"Release {version} is not in this clone. Try `git fetch --unshallow`.")
    with released.unpacked(version) as unpacked:
        yield unpacked
