"""The console in headless Chromium, behind a proxy that ends TLS."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
import pytest_asyncio
from playwright.async_api import expect
from starlette.responses import HTMLResponse

from fleetlore.app import create_app
from fleetlore.server.tokens import create_token
from tests.console.browser import CHROMIUM, behind_tls, chromium, press, serving, sign_in
from tests.console.jobs import JOBS, search
from tests.console.site import MARKUP, crawl, layout_of, seed
from tests.world import RealWorld

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="There is no `chromium` on PATH."),
    pytest.mark.asyncio(loop_scope="module"),
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(redis_server):
    async with RealWorld(redis_server) as world:
        app = create_app(world.store, open_access=False)
        async with serving(app) as plain, behind_tls(plain) as url, chromium() as browser:
            yield SimpleNamespace(world=world, plain=plain, url=url, browser=browser)


@pytest_asyncio.fixture(loop_scope="module")
async def admin(site, request):
    """A browser that is not yet signed in, and a token and a client for a space of the test's own."""
    space = request.node.name
    secret, _ = await create_token(site.world.store, space=space, role="admin")
    async with await site.browser.new_context(base_url=site.url, ignore_https_errors=True) as context:
        page = await context.new_page()
        yield SimpleNamespace(page=page, secret=secret, space=space, memory=site.world.connect(space=space))


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
async def test_a_job(site, admin, job):
    await admin.page.goto("/")
    await sign_in(admin.page, admin.secret)
    await job(admin.page, admin.memory, site.world.drain)


async def test_signing_in_keeps_the_place_and_signing_out_keeps_nothing(site, admin):
    page, fact = admin.page, await admin.memory.remember("The dock closes at noon.")
    await page.goto(f"/console/record?id={fact.id}")
    await sign_in(page, "fl_wrong")
    await sign_in(page, admin.secret)
    await expect(page.locator("main")).to_contain_text("The dock closes at noon.")
    await search(page, Query="dock")
    cookies, searched = await page.context.cookies(), page.url
    assert len(cookies) == 2 and all(each["secure"] and each["httpOnly"] for each in cookies)

    await press(page, "Sign out")
    assert await page.context.cookies() == []
    await page.goto(searched)
    await sign_in(page, admin.secret)
    await expect(page.get_by_role("alert")).to_contain_text("Enter them again")


async def test_a_page_on_another_port_can_neither_frame_nor_post(site, admin):
    page, memory = admin.page, admin.memory.using(agent_id="billing")
    await seed(memory)
    await page.goto(site.plain)
    await sign_in(page, admin.secret)
    # Another port is the same site, so the browser does send the cookie with this form.
    neighbour = HTMLResponse(
        f'<iframe src="{site.plain}/"></iframe>'
        f'<form method="post" action="{site.plain}/console/reset?user=user-1"><button>Go</button></form>'
    )
    async with serving(neighbour) as other:
        await page.goto(other)
        assert "Overview" not in await page.frames[1].content()
        await press(page, "Go")
    await expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    assert (await memory.list_users()).users[0].checkpoints == 2


async def test_every_page_fits_a_phone_and_loads_nothing_from_elsewhere(site, admin):
    page, long = admin.page, MARKUP + "W" * 100
    await seed(admin.memory.using(agent_id=long), user=long, partition=long, extra=long)
    await page.goto("/")
    await sign_in(page, admin.secret)
    await search(page, Query="refund")
    cookies = {each["name"]: each["value"] for each in await page.context.cookies()}
    headers = {"host": urlsplit(site.url).netloc}
    async with httpx.AsyncClient(
        base_url=site.plain, cookies=cookies, headers=headers, follow_redirects=True
    ) as web:
        urls = [page.url, *{layout_of(url): url for url in await crawl(web)}.values()]

    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    await page.set_viewport_size({"width": 360, "height": 700})
    for url in urls:
        await page.goto(url)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, url
    assert f"{site.url}/console/style.css" in requested
    assert all(url.startswith((site.url, "data:")) for url in requested) and complaints == []
