"""Search over a whole space. The form is a POST, which leads to an address with its words sealed."""

import re
from collections import Counter
from collections.abc import Awaitable, Mapping
from typing import Any

from starlette.responses import Response

from fleetlore.console import fields, reading
from fleetlore.console.activity import corrections_by
from fleetlore.console.partitions import find_partition
from fleetlore.console.people import find_person
from fleetlore.console.places import action, page
from fleetlore.console.records import find_tombstone
from fleetlore.console.render import redirect
from fleetlore.console.runs import find_run
from fleetlore.console.visit import Visit
from fleetlore.contract.arguments import PARTITION_TAG
from fleetlore.errors import InvalidArgument, NotFound, TooLarge
from fleetlore.models import Record
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL, UNDO, Scope
from fleetlore.store.space import OpenScope, together

KINDS = {
    "fact": "Facts",
    "earlier": "Earlier values",
    "journal": "Journal",
    "learning": "Learnings",
    "partition": "Scratch notes",
    "checkpoint": "Checkpoints",
}
_SEALED = ("query", "tags", "where")
_PLAIN = ("kind", "author", "since", "until", "agent", "user", "partition")
_AS_RECALL = ("partition", "checkpoint", "journal", "fact", "learning")  # the order settles ties
_MOST_HITS = 100  # as many as a recall gives
_ID = re.compile(r"[\w-]{8,64}", re.ASCII)
# Each of these scopes has an index of its own, which a search reads whole.
_MOST_SCOPES, _MOST_RECORDS = 1000, 100_000


@action
async def find(visit: Visit) -> Response:
    """Takes the search form."""
    form = visit.form or {}
    id = form.get("query", "").strip()
    if _ID.fullmatch(id) and (await reading.by_id(visit, [id]) or await find_tombstone(visit, id)):
        return redirect(visit.url("record", id=id))
    # Spaces around a name are a slip of the hand, unless a link put that name in the form.
    plain = {name: form.get(name, "") for name in _PLAIN}
    plain = {name: text if text == visit.query.get(name) else text.strip() for name, text in plain.items()}
    sealed = visit.seal_typed(**{name: form.get(name, "").strip() for name in _SEALED})
    return redirect(visit.url("search", **{name: text or None for name, text in plain.items()}, q=sealed))


@page
async def search(visit: Visit) -> Response:
    asked = {name: value for name in _PLAIN if (value := visit.query.get(name))}
    shown: dict[str, Any] = {"hits": None, "page": None, "unsearched": {}, "trouble": None}
    narrow = await _narrow_scopes(visit, _spans_logbooks(visit, asked))
    try:
        if asked or "q" in visit.query:
            asked |= visit.unsealed() if "q" in visit.query else {}
            shown |= await _results(visit, asked, narrow)
    except (InvalidArgument, NotFound, TooLarge) as error:  # beside the form, so that it can be put right
        shown["trouble"] = error
    status = shown["trouble"].status if shown["trouble"] else 200
    known = {name: asked[name] for name in ("author", "agent", "user", "partition") if name in asked}
    agents = sorted({each.id.owner for each in narrow if each.id.kind == "learning" and not each.id.team})
    return visit.show(
        "search", status, asked=asked, known=known, kinds=KINDS, agents=agents[:_MOST_SCOPES], **shown
    )


async def _results(visit: Visit, asked: Mapping[str, str], narrow: list[OpenScope]) -> dict[str, Any]:
    filters: dict[str, Any] = {
        "tags": fields.read_tags(asked.get("tags", "")) or None,
        "where": fields.read_where(asked.get("where", "")) or None,
        **{name: asked.get(name) for name in ("author", "since", "until")},
    }
    scopes, unsearched = await _scopes(visit, asked, narrow)
    found: dict[str, Any] = {"unsearched": unsearched}
    if query := asked.get("query"):
        most = _MOST_HITS if "all" in visit.query else reading.PAGE
        hits, lacks_meaning = await reading.best(visit, scopes, query, min(most + 1, _MOST_HITS), **filters)
        return found | {
            "hits": hits[:most],
            "has_more": len(hits) > most or len(hits) == _MOST_HITS,
            "lacks_meaning": lacks_meaning,
            "values": await _values_of(visit, query),
            "run": await find_run(visit, query),
        }
    if (author := asked.get("author")) and "since" in asked and "cursor" not in visit.query:
        reads: list[Awaitable[Any]] = [reading.latest_and_total(visit, scopes, **filters)]
        if asked.keys() <= {"author", "since", "until"}:
            reads.append(corrections_by(visit, author, reading.window_of(visit, filters)))
        (listed, total), *corrections = await together(reads)
        found |= {"page": listed, "total": total, "most": reading.MOST_COUNTED}
        if corrections:
            found["corrections"] = corrections[0]
    else:
        found["page"] = await reading.latest(visit, scopes, **filters)
    if not found["page"].records:
        visit.try_trimmed()
    return found


async def written_by(visit: Visit, agent: str) -> list[Record]:
    """The newest record of any kind that an agent wrote, if there is one."""
    asked = {"author": agent}
    scopes, _ = await _scopes(visit, asked, await _narrow_scopes(visit, _spans_logbooks(visit, asked)))
    return (await reading.latest(visit, scopes, 1, author=agent)).records


async def _values_of(visit: Visit, key: str) -> list[Record]:
    try:
        values: list[Record] = (await visit.run("history", key=key)).records
    except (InvalidArgument, TooLarge):
        return []
    return values


async def _scopes(
    visit: Visit, asked: Mapping[str, str], narrow: list[OpenScope]
) -> tuple[list[Scope], Counter[str]]:
    """Those to read, and how many of each kind are left out as too many."""
    if (kind := asked.get("kind")) not in (None, *KINDS):
        raise InvalidArgument(f"kind: use one of {', '.join(KINDS)}.")
    tags = fields.read_tags(asked.get("tags", ""))
    names = {tag.removeprefix(PARTITION_TAG) for tag in tags if tag.startswith(PARTITION_TAG)}
    if names := names | {*filter(None, [asked.get("partition")])}:
        is_possible = len(names) == 1 and kind in (None, "partition")
        return [(await find_partition(visit, names.pop())).scope] * is_possible, Counter()
    # What an agent wrote includes what has been replaced since.
    with_past = "author" in asked and "query" not in asked
    narrow = [each for each in narrow if with_past or not each.id.is_past]
    kinds = {kind} if kind else KINDS.keys() - ([] if with_past else ["earlier"])
    wide = {"fact": FACTS, "earlier": EARLIER, "journal": JOURNAL}
    scopes = [scope for each, scope in wide.items() if each in kinds]
    kinds -= wide.keys()

    if "learning" in kinds and (agent := visit.caller.agent(asked.get("agent"))):
        scopes += [Scope.of_learnings(agent), *map(Scope.of_team, visit.rules.teams_of(agent))]
        scopes += [Scope.of_learnings(agent).of_kind("replaced")] * with_past
        kinds.remove("learning")
    user = visit.caller.user(asked.get("user"))
    if user and "checkpoint" in kinds and not _spans_logbooks(visit, asked):
        scopes.append((await find_person(visit, user)).logbook)
    if author := asked.get("author"):  # another agent's list holds nothing of theirs
        narrow = [
            each for each in narrow if each.id.kind != "learning" or each.id.team or each.id.owner == author
        ]
    taken, left_out = _within_bounds([each for each in narrow if each.id.kind in kinds])
    return sorted(scopes + taken, key=lambda scope: _AS_RECALL.index(scope.kind)), left_out


def _spans_logbooks(visit: Visit, asked: Mapping[str, str]) -> bool:
    """Everyone's turn up only for an admin, and only where they are asked for."""
    wanted = asked.get("kind") == "checkpoint" or "author" in asked
    return wanted and "user" not in asked and visit.can("list_users")


async def _narrow_scopes(visit: Visit, with_logbooks: bool) -> list[OpenScope]:
    found = []
    async for each in visit.space.scopes(reach=visit.reach):
        if each.id.kind == "checkpoint" and not with_logbooks:
            break  # they come last, and may be very many
        if each.records and each.in_reach and each.id not in (FACTS, EARLIER, JOURNAL, UNDO):
            found.append(each)
    return found


def _within_bounds(narrow: list[OpenScope]) -> tuple[list[Scope], Counter[str]]:
    scopes, taken, held, left_out = [], Counter[str](), Counter[str](), Counter[str]()
    # A partition's id is a number that rises, so this puts the newest first.
    for scope, records, _ in sorted(narrow, key=lambda each: (len(each.id), each.id), reverse=True):
        if taken[scope.kind] < _MOST_SCOPES and held[scope.kind] < _MOST_RECORDS:
            scopes.append(scope)
            taken[scope.kind] += 1
            held[scope.kind] += records
        else:
            left_out[scope.kind] += 1
    return scopes, left_out
