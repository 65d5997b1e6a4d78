import pytest

from tests.world import FakeWorld


@pytest.fixture
async def fake_world():
    """fakeredis alone, for tests that move the clock by hours or days."""
    async with FakeWorld() as world:
        yield world
