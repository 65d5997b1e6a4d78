import httpx
import pytest

from fleetlore.app import create_app
from fleetlore.console import previews
from fleetlore.server.tokens import create_token
from tests.console.site import ORIGIN, seed


@pytest.fixture
def app(real_world, monkeypatch):
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 60)  # this client follows no page that asks again
    return create_app(real_world.store, open_access=True, queue=real_world.store.address)


@pytest.fixture
async def web(app):
    """A client that sends what a browser on the console's own pages would."""
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url=ORIGIN, headers={"origin": ORIGIN}, follow_redirects=True
    ) as client:
        yield client


@pytest.fixture
def sign_in(web, real_world):
    async def with_token(role, space="default", **options):
        secret, info = await create_token(real_world.store, space=space, role=role, **options)
        (await web.post("/console/sign-in", data={"token": secret})).raise_for_status()
        return info

    return with_token


@pytest.fixture
def memory(real_world):
    return real_world.connect(agent_id="billing")


@pytest.fixture
async def ids(memory):
    return await seed(memory)
