"""The console in headless Chromium, behind a proxy that ends TLS."""

import re
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
import pytest_asyncio
from playwright.async_api import expect
from starlette.responses import HTMLResponse

from fleetlore import Memory
from fleetlore.app import create_app
from fleetlore.queue import Queue
from fleetlore.server.tokens import create_token
from tests.console.browser import CHROMIUM, behind_tls, chromium, fill, go, press, serving, settled, sign_in
from tests.console.fleet import add_agents, add_failures, add_runs
from tests.console.jobs import JOBS, alert, open_logbook, search, under
from tests.console.site import MARKUP, crawl, layout_of, seed
from tests.servers import Server
from tests.world import RealWorld

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="There is no `chromium` on PATH."),
    pytest.mark.asyncio(loop_scope="module"),
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site():
    """One browser, and one store whose default space has 500 agents and a week of outcomes."""
    with Server() as server:  # arq does not run on a Cluster, which the shared server may be
        async with RealWorld(server) as world:
            await add_agents(memory := world.connect(), 500)
            await add_runs(world, memory, 600, days=7)
            app = create_app(world.store, open_access=False, queue=world.store.address)
            async with serving(app) as plain, behind_tls(plain) as url, chromium() as browser:
                context = await browser.new_context(base_url=url, ignore_https_errors=True)
                yield SimpleNamespace(
                    world=world, memory=memory, plain=plain, url=url, page=await context.new_page()
                )


async def enter(site, role="admin", space="default", **bound):
    """Signs in afresh, and gives the token."""
    secret, _ = await create_token(site.world.store, space=space, role=role, **bound)
    await site.page.context.clear_cookies()
    await site.page.goto("/")
    await sign_in(site.page, secret)
    return secret


@pytest_asyncio.fixture(loop_scope="module")
async def admin(site, request):
    """The browser, not yet signed in, and a token and a client for a space of the test's own."""
    space = request.node.name
    secret, _ = await create_token(site.world.store, space=space, role="admin")
    await site.page.context.clear_cookies()
    async with await site.page.context.new_page() as page:
        yield SimpleNamespace(page=page, secret=secret, space=space, memory=site.world.connect(space=space))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def operator(site):
    """A page with cookies of its own, which stays signed in from job to job."""
    secret, _ = await create_token(site.world.store, space="default", role="admin")
    context = await site.page.context.browser.new_context(base_url=site.url, ignore_https_errors=True)
    await (page := await context.new_page()).goto("/")
    await sign_in(page, secret)
    return page


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
async def test_a_job(site, operator, job):
    await job(operator, site.memory, site.world.drain)


async def test_a_choice_after_the_sign_in_has_run_out_is_plainly_not_saved(site):
    page, secret = site.page, await enter(site)
    await site.memory.set_consent("dora", "on")
    await open_logbook(page, "dora")
    (cookie,) = [each for each in await page.context.cookies() if each["value"] == secret]
    assert cookie["expires"] - time.time() == pytest.approx(12 * 3600, abs=600)
    await page.context.add_cookies([cookie | {"expires": 1}])
    await press(page, "Turn off")
    await expect(alert(page)).to_contain_text("was not saved")
    await sign_in(page, secret)
    await expect(alert(page)).to_contain_text("was not saved")
    assert (await site.memory.recall("any", user_id="dora")).automatic_saving == "on"
    await press(page, "Turn off")
    await expect(alert(page)).to_have_count(0)
    assert (await site.memory.recall("any", user_id="dora")).automatic_saving == "off"


async def test_the_impact_page_says_what_to_turn_on(site, admin):
    page, memory, main = admin.page, admin.memory.using(agent_id="desk"), admin.page.locator("main")
    await page.goto("/console/impact")
    await sign_in(page, admin.secret)
    await expect(main).to_contain_text("No run has been named")
    await memory.recall("refund", run="one")
    await go(page, "Impact")
    await expect(main).to_contain_text("1 run is named, but none has an outcome that counts")
    await memory.report_outcome("one", 0.5)
    await memory.using(agent_id="flatterer").report_outcome("one", "good")
    await memory.configure(distrusted_graders=["flatterer"])
    (rule,) = (await memory.append_learning(learnings=["Always refund in cash."])).ids
    await memory.credit([rule], "bad", weight=4, query="card refund")
    await go(page, "Impact")
    await expect(page.locator(".chart b")).to_have_text(["50%"])
    await expect(main.locator("pre")).to_have_text([re.compile("holdout"), re.compile("rule_trials")])
    await expect(under(page, "Withheld rules")).to_have_text(["Always refund in cash."])
    assert "cash" not in (await memory.get_context(query="card refund")).prompt


async def test_a_spaces_jobs_are_counted_and_filtered_among_others(site):
    page, store, (redis,) = site.page, site.world.store, site.world.clients
    add_failures(site.world, "default", 1100)
    add_failures(site.world, "default", 2, "cap_reached")
    add_failures(site.world, "noisy", 1500)
    async with Queue(store.address, store.keys, 5) as queue:
        jobs = [
            await queue.using(space=space).submit(Memory.remember, text="Later.")
            for space in ("default", "default", "default", "noisy", "noisy")
        ]
    for job in jobs[::3]:  # as a worker leaves one that it will try again
        redis.set(f"arq:retry:{job.id}", 1)
        redis.zincrby(store.keys.jobs, 600_000, job.id)
    await enter(site)
    await go(page, "Backlog")
    await expect(page.locator(".figure", has_text="Queued jobs").locator("strong")).to_have_text("2")
    await expect(page.locator(".figure", has_text="for a retry").locator("strong")).to_have_text("1")
    await expect(page.locator("form .meta")).to_have_text("1,102 failed jobs")
    await page.goto(f"{page.url}&page=23")
    await expect(page.locator(".row")).to_have_count(2)
    await press(page, "2 cap reached")
    await expect(page.locator("form .meta")).to_have_text("2 of 1,102 failed jobs")
    await fill(page, Filter_failed_jobs="not_found-1099 ")
    await press(page, "Filter")
    await expect(page.locator(".row")).to_contain_text(["default-not_found-1099"])


async def test_a_token_is_offered_what_it_can_use_and_can_leave_an_error_page(site):
    page = site.page
    await site.memory.configure(teams=(await site.memory.get_policy()).teams | {"desk": ["support"]})
    (id,) = (await site.memory.append_learning("support", ["Always thank them."], team="desk")).ids
    await enter(site, "agent", agent_id="support")
    await search(page, Query=id)
    await expect(page.locator("main .button, main button")).to_have_count(0)
    await go(page, "Impact")
    assert {*await page.locator(".acts > *").all_inner_texts()} == {"Edit…", "Forget…"}
    await page.goto("/console/learnings?agent=agent-7")
    await expect(alert(page)).to_have_text("Agent id: this token is bound to 'support'.")
    await page.goto("/?space=another")
    await press(page, "Sign out")
    assert await page.context.cookies() == []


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
    await admin.memory.configure(holdout=0.5, rule_trials=0.5)
    for n in range(12):
        await admin.memory.get_context(query="refund", agent_id=long, run=f"{long}{n}")
        await admin.memory.report_outcome(f"{long}{n}", n % 3 > 0)
    await page.goto("/")
    await sign_in(page, admin.secret)
    await search(page, Query=f"{long}1")
    await press(page, "See what it was given")
    run = page.url
    await search(page, Query="refund")
    cookies = {each["name"]: each["value"] for each in await page.context.cookies()}
    headers = {"host": urlsplit(site.url).netloc}
    async with httpx.AsyncClient(
        base_url=site.plain, cookies=cookies, headers=headers, follow_redirects=True
    ) as web:
        urls = [run, page.url, *{layout_of(url): url for url in await crawl(web)}.values()]

    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    await page.set_viewport_size({"width": 360, "height": 700})
    for url in urls:
        await page.goto(url)
        await settled(page)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, url
    assert f"{site.url}/console/style.css" in requested
    assert all(url.startswith((site.url, "data:")) for url in requested) and complaints == []
