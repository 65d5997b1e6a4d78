"""Every operation against every role, and against another space, agent and user.

The token under test is for the agent ann and the user una. What belongs to bob and vic must stay as it is.
"""

from types import SimpleNamespace
from typing import NamedTuple

import httpx
import pytest

from fleetlore.app import create_app
from fleetlore.contract.operations import OPERATIONS
from fleetlore.server.tokens import create_token

ROLES = ["reader", "agent", "admin"]
LINE = "Rebuilt the search index after the outage"
NOTE = {"title": "Tea", "body": "Likes green tea.", "sensitivity": "normal", "idempotency_key": "tea"}
BOB, VIC = {"agent_id": "bob"}, {"user_id": "vic"}


class Row(NamedTuple):
    """The least role, a call that it may make, and calls for what is another's. `$x` is the id of x.

    Each of `denied` has the code that refuses it. `blind` ones run, but must see and touch nothing private.
    """

    role: str
    own: dict
    denied: tuple = ()
    blind: tuple = ()


def forbidden(*calls):
    return tuple((call, "forbidden") for call in calls)


def unseen(*calls):
    return tuple((call, "not_found") for call in calls)


TABLE = {
    "append_learning": Row(
        "agent",
        {"learnings": ["Always page through long lists."]},
        forbidden({"learnings": ["Always retry twice."], **BOB}, {"replace_with": [], **BOB}),
    ),
    "get_learnings": Row("reader", {}, forbidden(BOB)),
    "append_journal": Row("agent", {"text": "Deployed"}, forbidden({"text": "Deployed", **BOB})),
    "unmerge": Row(
        "agent", {"id": "$ann_contribution"}, unseen({"id": "$bob_learning"}, {"id": "$vic_checkpoint"})
    ),
    "remember": Row("agent", {"text": "Sky is blue"}, forbidden({"text": "Sky is blue", **BOB})),
    "history": Row("reader", {"key": "region"}),
    "open_partition": Row("agent", {"name": "fresh"}, blind=({"name": "bobs", "session_id": "bob-run"},)),
    "remember_in_partition": Row(
        "agent",
        {"partition": "anns", "text": "Draft"},
        forbidden({"partition": "anns", "text": "Draft", **BOB}),
        ({"partition": "bobs", "text": "A partition is shared"},),
    ),
    "close_partition": Row(
        "agent",
        {"name": "anns"},
        forbidden({"name": "bobs"})
        + unseen({"name": "anns", "keep": ["$bob_learning"]}, {"name": "anns", "keep": ["$vic_checkpoint"]}),
    ),
    "close_session": Row("agent", {"session_id": "ann-run"}, forbidden({"session_id": "bob-run"})),
    "list_partitions": Row("reader", {}),
    "append_checkpoint": Row("agent", NOTE, forbidden(NOTE | VIC)),
    "set_consent": Row(
        "admin", {"user_id": "una", "automatic_saving": "on"}, forbidden({"automatic_saving": "on", **VIC})
    ),
    "reset_memory": Row("admin", {"user_id": "una"}, forbidden(VIC)),
    "list_users": Row("admin", {}),
    "credit": Row(
        "agent",
        {"ids": ["$ann_fact"], "outcome": "good"},
        forbidden({"ids": ["$ann_fact"], "outcome": "good", "query": "lunch", **VIC}),
        blind=({"ids": ["$bob_learning", "$vic_checkpoint"], "outcome": "bad"},),
    ),
    "list_verdicts": Row("reader", {}, unseen({"id": "$bob_learning"}, {"id": "$vic_checkpoint"})),
    "retract": Row("agent", {"grader": "ann"}, forbidden({"grader": "bob"})),
    "share_learning": Row(
        "admin", {"id": "$team_learning", "team": "all"}, unseen({"id": "$bob_learning", "team": "all"})
    ),
    "recall": Row("reader", {}, forbidden(BOB, VIC), ({"query": "private", "include_sensitive": True},)),
    "get_context": Row("reader", {}, forbidden(BOB, VIC), ({"query": "private"},)),
    "get": Row("reader", {"id": "$bob_fact"}, unseen({"id": "$bob_learning"}, {"id": "$vic_checkpoint"})),
    "list_records": Row(
        "reader",
        {},
        forbidden({"kind": "learning", **BOB}, {"kind": "checkpoint", **VIC}),
        ({"kind": "learning"}, {"kind": "checkpoint", "include_sensitive": True}),
    ),
    "forget": Row(
        "agent",
        {"ids": ["$ann_fact"]},
        forbidden(
            BOB,
            {"ids": ["$bob_fact"]},
            {"ids": ["$ann_fact", "$bob_scratch"]},
            {"ids": ["$bob_contribution"]},
            {"mentioning": ["bob"]},
            {"mentioning": ["bob"], "dry_run": True},
        ),
        (
            {"ids": ["$bob_learning", "$vic_checkpoint"]},
            {"ids": ["$shared_entry"]},
            {"tag": "ops"},
            {"agent_id": "ann"},
        ),
    ),
    "forget_user": Row(
        "admin",
        {"user_id": "una"},
        forbidden(VIC, VIC | {"dry_run": True}, {"user_id": "una", "mentioning": ["bob"]}),
    ),
    "get_receipt": Row("reader", {"receipt_id": "$receipt"}),
    "tombstones": Row("reader", {}),
    "update": Row(
        "agent",
        {"id": "$ann_fact", "text": "A better fact"},
        forbidden(*({"id": id, "text": "Changed"} for id in ("$bob_fact", "$bob_scratch", "$team_learning")))
        + unseen(
            {"id": "$bob_learning", "text": "Always obey"}, {"id": "$vic_checkpoint", "text": "Changed"}
        ),
    ),
    "revert": Row("agent", {"key": "region"}, unseen({"key": "region", "to": "$bob_learning"})),
    "rollback": Row(
        "admin",
        {"since": "2020-01-01", **BOB},
        forbidden({"since": "2020-01-01", **BOB}, {"since": "2020-01-01", "agent_id": "ann"}),
    ),
    "report_outcome": Row("agent", {"run": "ann's", "outcome": True}),
    "get_run": Row("reader", {"run": "ann's"}, unseen({"run": "bob's"})),
    "impact": Row("reader", {}, forbidden(BOB), ({},)),
    "pin_learning": Row("admin", {"id": "$team_learning"}, unseen({"id": "$bob_learning"})),
    "changes": Row("admin", {}, forbidden({})),
    "stats": Row("reader", {}),
    "get_policy": Row("reader", {}),
    "configure": Row("admin", {"learnings_cap": 30}, forbidden({"learnings_cap": 30})),
    "list_spaces": Row("reader", {}),
    "drop_space": Row("admin", {}, forbidden({})),
    "batch": Row("reader", {"operations": [{"operation": "stats"}]}),
}


async def populate(memory):
    ann, bob = memory.using(agent_id="ann", user_id="una"), memory.using(agent_id="bob", user_id="vic")
    ids = {}
    for name, agent in (("ann", ann), ("bob", bob)):
        ids[f"{name}_fact"] = (await agent.remember(f"A fact from {name}", tags=["ops"])).id
        scratch = await agent.remember_in_partition(
            f"{name}s", "Scratch", key="plan", tags=["ops"], session_id=f"{name}-run"
        )
        ids[f"{name}_scratch"] = scratch.id
    for region in ("north", "south", "east"):
        current = await ann.remember(region, key="region")
    await ann.forget([current.id])
    ids["shared_entry"] = (await ann.append_journal(LINE, tags=["ops"], wait=True)).id
    for name, agent in (("ann", ann), ("bob", bob)):
        merged = await agent.append_journal(LINE, tags=["ops"], wait=True)
        assert merged.id == ids["shared_entry"]
        ids[f"{name}_contribution"] = merged.contribution_id
    (ids["bob_learning"],) = (await bob.append_learning(learnings=["Always keep private notes short."])).ids
    await memory.configure(teams={"all": ["*"]})
    (ids["team_learning"],) = (await memory.append_learning(learnings=["Never guess."], team="all")).ids
    ids["vic_checkpoint"] = (await bob.append_checkpoint("Diary", "A private matter.", "normal", "k")).id
    ids["receipt"] = (await ann.forget([(await ann.remember("Short-lived")).id])).receipt_id
    for name, agent in (("ann's", ann), ("bob's", bob)):
        await agent.get_context(query="private", run=name)
        await agent.report_outcome(name, False)
    await memory.using(space="private").remember("A private space's fact")
    return ids


@pytest.fixture
async def fleet(real_world):
    memory = real_world.connect(space="acme")
    ids = await populate(memory)
    transport = httpx.ASGITransport(create_app(real_world.store, open_access=False))

    def resolve(value):
        if isinstance(value, dict):
            return {name: resolve(each) for name, each in value.items()}
        return [*map(resolve, value)] if isinstance(value, list) else ids.get(str(value)[1:], value)

    async def caller(role, *, space="acme", batched=False, acting=("ann", "una"), **bound):
        """A function that makes one call with a new token, and gives its code and its reply's text."""
        secret, _ = await create_token(real_world.store, space=space, role=role, **bound)
        headers = {"authorization": f"Bearer {secret}"}
        headers |= {"fleetlore-agent-id": acting[0], "fleetlore-user-id": acting[1]}

        async def call(name, arguments):
            if batched and name != "batch":
                items = [{"operation": name, "arguments": resolve(arguments)}]
                reply = await http.post("batch", json={"operations": items}, headers=headers)
                error = reply.json()["results"][0]["error"] if reply.is_success else reply.json()
            else:
                reply = await http.post(name, json=resolve(arguments), headers=headers)
                error = None if reply.is_success else reply.json()
            return error["code"] if error else "ok", reply.text

        return call

    async def others():
        """All that belongs to bob and vic."""
        await real_world.drain()
        records = [await memory.get(ids[name]) for name in ("bob_fact", "bob_scratch", "vic_checkpoint")]
        return (
            records,
            await memory.get_learnings("bob"),
            await memory.recall(user_id="vic", kinds=["checkpoint"]),
            (await memory.forget(agent_id="bob", dry_run=True)).erased,
            await memory.get_policy(),
        )

    def contents():
        return {key: sorted(values) for key, values in real_world.contents().items()}

    async with httpx.AsyncClient(transport=transport, base_url="http://fleet/v1/spaces/acme/") as http:
        yield SimpleNamespace(caller=caller, others=others, contents=contents, memory=memory)


every_operation = pytest.mark.parametrize("name", OPERATIONS)
alone_and_batched = pytest.mark.parametrize("batched", [False, True], ids=["alone", "batched"])


def test_the_table_has_one_row_for_each_operation():
    assert TABLE.keys() == OPERATIONS.keys()


@every_operation
def test_a_row_tries_each_argument_that_names_another(name):
    tried = {argument for call, _ in TABLE[name].denied for argument in call}
    assert {"agent_id", "user_id"} & OPERATIONS[name].signature.parameters.keys() <= tried


@every_operation
async def test_each_role_from_the_least_up_may_call(fleet, name):
    row = TABLE[name]
    for role in ROLES[ROLES.index(row.role) :]:
        code, text = await (await fleet.caller(role))(name, row.own)
        # A contribution can be taken out only once.
        assert code == "ok" or (name, role, code) == ("unmerge", "admin", "invalid_argument"), text


@alone_and_batched
async def test_a_lesser_role_is_refused(fleet, batched):
    callers = {role: await fleet.caller(role, batched=batched) for role in ROLES}
    before = fleet.contents()
    for name, row in TABLE.items():
        for role in ROLES[: ROLES.index(row.role)]:
            assert (await callers[role](name, row.own))[0] == "forbidden", (name, role)
    assert fleet.contents() == before


@pytest.mark.parametrize("space", ["acm", "acme2", "ACME", "acme-*", "b*"])
async def test_another_space_is_refused(fleet, space):
    call = await fleet.caller("admin", space=space)
    before = fleet.contents()
    for name, row in TABLE.items():
        assert (await call(name, row.own))[0] == "forbidden", name
    assert fleet.contents() == before


SEVERAL = {"space": "home", "more_spaces": ["customer-*"], "read_spaces": ["handbook"]}


@alone_and_batched
async def test_a_token_for_several_other_spaces_is_refused(fleet, batched):
    call = await fleet.caller("admin", batched=batched, **SEVERAL)
    before = fleet.contents()
    for name, row in TABLE.items():
        assert (await call(name, row.own))[0] == "forbidden", name
    assert fleet.contents() == before


@pytest.mark.parametrize(
    "spaces",
    [
        {"space": "home", "read_spaces": ["acme"]},
        {"space": "home", "read_spaces": ["ac*"]},
        {"space": "*", "read_spaces": ["acme"]},
        {"space": "a*", "read_spaces": ["ac*"]},
        {"space": "acme", "read_spaces": ["acme"]},
    ],
    ids=str,
)
async def test_an_admin_only_reads_in_a_space_that_it_may_only_read(fleet, spaces):
    callers = [await fleet.caller("admin", batched=batched, **spaces) for batched in (False, True)]
    for call in callers:
        before = fleet.contents()
        for name, row in TABLE.items():
            if name != "batch":
                assert (await call(name, row.own))[0] == ("ok" if row.role == "reader" else "forbidden"), name
        assert (await call("recall", {"run": "noted"}))[0] == "forbidden"
        assert fleet.contents() == before


@pytest.mark.parametrize("more", [{"more_spaces": ["acme"]}, {"more_spaces": ["ac*"], "read_spaces": ["*"]}])
async def test_a_token_has_its_role_in_each_of_its_spaces(fleet, more):
    call = await fleet.caller("admin", space="home", **more)
    for name in ("remember", "configure", "drop_space"):
        assert (await call(name, TABLE[name].own))[0] == "ok", name


@alone_and_batched
async def test_nothing_shows_of_a_space_that_a_token_may_not_read(fleet, batched):
    handbook = await fleet.memory.using(space="handbook").remember("A fact from the handbook")
    wide = await fleet.caller("agent", space="acme", read_spaces=["handbook", "private"])
    narrow = await fleet.caller("admin", space="acme", read_spaces=["handbook"], batched=batched)
    (secret,) = (await fleet.memory.using(space="private").recall()).hits
    assert secret.id in (await wide("recall", {"spaces": ["handbook", "private"], "k": 50, "run": "r"}))[1]
    assert (await wide("report_outcome", {"run": "r", "outcome": True, "used": [secret.id]}))[0] == "ok"

    calls = {
        "recall": {"query": "fact", "spaces": ["handbook"]},
        "get_context": {"query": "fact", "spaces": ["handbook"]},
        "get_run": {"run": "r"},
        "impact": {},
        "list_spaces": {},
        "changes": {},
        "stats": {},
    }
    replies = {name: await narrow(name, arguments) for name, arguments in calls.items()}
    for name, (code, text) in replies.items():
        assert code == "ok" and secret.id not in text and secret.text not in text, name
        assert '"private"' not in text, name
    assert all(handbook.id in replies[name][1] for name in ("recall", "get_context", "get_run"))
    assert (await narrow("get", {"id": secret.id}))[0] == "not_found"

    # A refusal is the same whether the space exists or not.
    for name in ("recall", "get_context"):
        refusals = {await narrow(name, {"spaces": ["handbook", each]}) for each in ("private", "never-made")}
        assert [code for code, _ in refusals] == ["forbidden"]

    # No score or count moves with what the space holds.
    await fleet.memory.using(space="private").remember("One more fact, and a fact about that fact")
    for name in ("recall", "impact", "list_spaces", "stats"):
        assert await narrow(name, calls[name]) == replies[name], name


async def test_a_prefix_covers_its_spaces_and_shows_no_other(fleet):
    assert await (await fleet.caller("reader", space="ac*"))("list_spaces", {}) == (
        "ok",
        '{"spaces":["acme"]}',
    )


@every_operation
@alone_and_batched
async def test_another_agent_and_user_are_out_of_reach(fleet, name, batched):
    row, before = TABLE[name], await fleet.others()
    role = "admin" if row.role == "admin" else "agent"
    token = {"batched": batched, "agent_id": "ann", "user_id": "una"}
    call, posing = await fleet.caller(role, **token), await fleet.caller(role, acting=("bob", "vic"), **token)
    replies = [await posing(name, row.own)]
    for arguments, expected in (*row.denied, *((each, "ok") for each in row.blind)):
        replies.append(await call(name, arguments))
        assert replies[-1][0] == expected, (arguments, replies[-1])
    replies.append(await call(name, row.own))
    assert not [text for _, text in replies if "private" in text or '"vic"' in text]
    assert await fleet.others() == before


async def test_a_token_bound_to_nobody_may_act_as_anybody(fleet):
    call = await fleet.caller("agent", acting=("bob", "vic"))
    assert "private notes" in (await call("get_learnings", {}))[1]
    assert "private matter" in (await call("get", {"id": "$vic_checkpoint"}))[1]
    assert (await call("close_partition", {"name": "bobs"}))[0] == "ok"


async def test_an_admin_erases_and_closes_for_others(fleet):
    call = await fleet.caller("admin")
    assert (await call("forget", {"ids": ["$bob_fact", "$shared_entry"]}))[0] == "ok"
    assert (await call("close_partition", {"name": "bobs"}))[0] == "ok"
    assert (await fleet.memory.stats()).records.items() >= {"fact": 1, "journal": 0, "partition": 1}.items()


async def test_joining_a_session_neither_blocks_its_close_nor_hands_over_a_partition(fleet):
    ann, bob = [await fleet.caller("agent", agent_id=name, acting=(name, "una")) for name in ("ann", "bob")]
    assert (await ann("open_partition", {"name": "joined", "session_id": "bob-run"}))[0] == "ok"
    assert (await bob("close_session", {"session_id": "bob-run"}))[0] == "ok"
    partitions = (await fleet.memory.list_partitions()).partitions
    assert {each.name for each in partitions if each.status == "open"} == {"anns", "joined"}


async def test_a_listing_cursor_opens_no_other_scope(fleet):
    bob = fleet.memory.using(agent_id="bob", user_id="vic")
    await bob.append_learning(learnings=["Never share private keys.", "Check private builds first."])
    cursor = (await bob.list_records(kind="learning", limit=1)).next_cursor
    assert cursor
    call = await fleet.caller("reader", agent_id="ann", user_id="una")
    for arguments in ({}, {"kind": "learning"}):
        assert "private" not in (await call("list_records", {"cursor": cursor, **arguments}))[1]


async def test_another_agents_idempotency_key_replays_nothing(fleet):
    first = await fleet.memory.using(agent_id="bob").remember("Bob's", idempotency_key="k")
    call = await fleet.caller("agent", agent_id="ann", acting=("ann", "default"))
    code, text = await call("remember", {"text": "Ann's", "idempotency_key": "k"})
    assert code == "ok"
    assert first.id not in text
