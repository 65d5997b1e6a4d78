"""Tokens, roles, and requests that come from other pages."""

from urllib.parse import urlsplit

import pytest

from fleetlore.server.tokens import create_token, revoke_token
from tests.console.site import ORIGIN, Page, crawl, lasting, offered

WRITES = {
    "close",
    "reset",
    "forget",
    "consent",
    "unmerge",
    "retract",
    "share",
    "erase",
    "edit",
    "revert",
    "pin",
}


def writes(ids):
    return [
        "/console/close?name=ticket-1",
        "/console/reset?user=user-1",
        "/console/consent?user=user-1",
        f"/console/forget?id={ids.fact}",
        f"/console/unmerge?id={ids.merged}",
        "/console/retract?grader=billing",
        "/console/erase",
        f"/console/edit?id={ids.fact}",
        f"/console/revert?id={ids.fact}",
        "/console/rollback?agent=billing&since=2020-01-01&until=2100-01-01",
        "/console/purge?q=x",
        f"/console/pin?id={ids.rule}",
        f"/console/share?id={ids.rule}",
    ]


async def test_once_a_token_exists_every_page_asks_for_one(web, real_world, ids):
    urls = await crawl(web)
    await create_token(real_world.store, space="default", role="admin")
    for url in urls:
        response = await web.get(url)
        assert response.status_code == 401 and list(Page(response).fields) == ["token"]


@pytest.mark.parametrize("token", ["fl_unknown", "", "two\r\nlines", "密码"])
async def test_a_wrong_token_sets_no_cookie(web, token):
    response = await web.post("/console/sign-in", data={"token": token})
    assert response.status_code == 401 and "unknown or revoked" in response.text and not web.cookies


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_the_cookie_is_hidden_from_scripts_and_other_sites(web, real_world, scheme):
    secret, _ = await create_token(real_world.store, space="default", role="admin")
    headers = {"origin": f"{scheme}://localhost:8765"}
    response = await web.post(
        "/console/sign-in", data={"token": secret}, headers=headers, follow_redirects=False
    )
    flags = set(response.headers["set-cookie"].split("; "))
    assert {f"fleetlore_8765={secret}", "HttpOnly", "SameSite=strict"} <= flags
    assert ("Secure" in flags) == (scheme == "https")


async def test_revoking_a_token_ends_its_sign_in(web, real_world, sign_in):
    info = await sign_in("admin")
    await revoke_token(real_world.store, info.id)
    assert (await web.get("/")).status_code == 401 and "fleetlore_8765" not in web.cookies


async def test_the_rate_limit_applies(web, sign_in):
    await sign_in("reader", rate_limit=2)
    assert (await web.get("/")).status_code == 429


@pytest.mark.parametrize(
    ("role", "agent", "expected"),
    [
        ("reader", None, set()),
        ("agent", "other", {"unmerge", "revert"}),
        ("agent", "billing", {"unmerge", "forget", "close", "retract", "edit", "revert"}),
        ("admin", None, WRITES),
    ],
)
async def test_only_the_controls_that_work_are_offered(web, ids, sign_in, role, agent, expected):
    await sign_in(role, agent_id=agent, user_id="user-1")
    assert offered(await crawl(web)) & WRITES == expected


async def test_a_reader_cannot_write_by_address(web, real_world, ids, sign_in):
    await sign_in("reader")
    before = lasting(real_world)
    for url in writes(ids):
        assert (await web.post(url, data={"automatic_saving": "on"})).status_code == 403
    assert (await web.get("/console/reset?user=user-1")).status_code == 403
    assert lasting(real_world) == before


async def test_a_bound_token_sees_no_other_agent_or_person(web, ids, sign_in):
    await sign_in("admin", agent_id="other", user_id="user-2")
    text = " ".join(page.text for page in (await crawl(web)).values())
    assert "5 days" in text and "Always check" not in text and "user-1" not in text
    for url in ["/console/learnings?agent=billing", "/console/logbooks?user=user-1"]:
        assert (await web.get(url)).status_code == 403


@pytest.mark.parametrize("space", ["team-a", "team-*"])
async def test_a_token_starts_in_its_space_and_stays_there(web, real_world, ids, sign_in, space):
    await real_world.connect(space="team-a").remember("The team's own fact.")
    await sign_in("admin", space)
    pages = await crawl(web)
    assert "own fact" in pages["/"].text
    assert not any("refund" in page.text or "space=default" in url for url, page in pages.items())
    for url in [
        "/?",
        "/console/partitions?name=ticket-1&",
        "/console/logbooks?user=user-1&",
        "/console/facts?",
    ]:
        assert (await web.get(f"{url}space=default")).status_code == 403


@pytest.mark.parametrize("signed_in", [False, True])
@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"origin": "null"},
        {"origin": "http://other.example"},
        {"origin": "http://localhost:8766"},
        {"origin": ORIGIN, "sec-fetch-site": "same-site"},
    ],
)
async def test_a_form_from_another_page_does_nothing(web, real_world, ids, sign_in, headers, signed_in):
    if signed_in:
        await sign_in("admin")
    del web.headers["origin"]
    before = lasting(real_world)
    for url in [*writes(ids), "/console/retry?id=1", "/console/sign-in", "/console/sign-out"]:
        response = await web.post(url, data={"automatic_saving": "on"}, headers=headers)
        assert response.status_code == 403 and "set-cookie" not in response.headers
    assert lasting(real_world) == before


async def test_an_open_server_shows_nothing_under_a_foreign_name(web, ids):
    response = await web.get("/", headers={"host": "other.example", "origin": "http://other.example"})
    assert response.status_code == 403 and "refund" not in response.text


@pytest.mark.parametrize("url", ["/", "/console", "/console/record?id=none"])
async def test_pages_run_no_script_and_are_neither_framed_nor_cached(web, url):
    headers = (await web.get(url)).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "script" not in policy
    assert headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    "back", ["https://other.example/x", "//other.example", "/\\other.example", "http://["]
)
async def test_no_way_back_leads_to_another_site(web, real_world, ids, back):
    secret, _ = await create_token(real_world.store, space="default", role="admin")
    signed_in = await web.post("/console/sign-in", params={"back": back}, data={"token": secret})
    saved = await web.post("/console/consent?user=user-1", data={"automatic_saving": "on", "back": back})
    assert (str(signed_in.url), saved.url.path) == (ORIGIN + "/", "/console/logbooks")


@pytest.mark.parametrize(
    ("role", "bound"),
    [
        ("reader", {}),
        ("agent", {}),
        ("agent", {"agent_id": "billing", "user_id": "user-2"}),
        ("admin", {"agent_id": "other"}),
        ("admin", {"user_id": "user-2"}),
    ],
)
async def test_no_control_that_is_offered_is_forbidden(web, memory, ids, sign_in, role, bound):
    await memory.append_learning(learnings=["Always greet first."], team="all")
    await memory.configure(rule_trials=0.5)
    await sign_in(role, **bound)
    pages = await crawl(web)
    forms = {url for page in pages.values() for url in page.forms if "?" in url}
    forms |= {url for url, page in pages.items() if "once" in page.fields and offered_at(url) in WRITES}
    for url in sorted(forms, key=lambda url: offered_at(url) in ("forget", "close", "reset")):
        sent = {"text": "Always wave.", "automatic_saving": "on", "pinned": "true", "team": "all"}
        assert (await web.post(url, data=sent)).status_code != 403, url


def offered_at(url):
    return urlsplit(url).path.rpartition("/")[2]
