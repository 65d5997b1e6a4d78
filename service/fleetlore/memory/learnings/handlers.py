"""Writing and reading the learnings of agents and teams."""

from typing import Any

from fleetlore.contract.arguments import Owner
from fleetlore.contract.learnings import LearningList, Learnings, LearningShared, LearningsSaved
from fleetlore.contract.records import Record
from fleetlore.errors import (
    CapReached,
    FleetloreError,
    Forbidden,
    InvalidArgument,
    NotALearning,
    NotFound,
    VersionConflict,
)
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.learnings import scripts
from fleetlore.memory.learnings.curating import curate
from fleetlore.memory.records import Content, draft, to_record
from fleetlore.memory.spaces.handlers import read_rules
from fleetlore.store.records import digest, new_id
from fleetlore.store.scopes import Scope
from fleetlore.store.space import Refusal
from fleetlore.text.hygiene import checking

_NO_TEAM = "team: the policy's `teams` has no such team."


def learning_content(text: str) -> Content:
    return digest(" ".join(text.casefold().split())), {"text": text}


@handles(Learnings.append_learning)
async def append_learning(
    call: Call,
    agent_id: Owner,
    learnings: list[str] | None,
    replace_with: list[str] | None,
    merged_from: list[list[str]] | None,
    team: str | None,
    expected_version: int | None,
) -> LearningsSaved:
    texts = learnings if replace_with is None else replace_with
    if texts is None or (learnings is not None and replace_with is not None):
        raise InvalidArgument("Give exactly one of learnings and replace_with.")
    if learnings == []:
        raise InvalidArgument("learnings: the list is empty. To clear them, pass replace_with=[].")
    if merged_from is not None:
        _check_sources(merged_from, replace_with)
    if team and call.caller.own_only:
        raise Forbidden("team: writing a team's list needs the admin role.")
    agent = (call.caller.agent(agent_id) or "") if team else call.caller.owner(agent_id)
    scope = Scope.of_team(team) if team else Scope.of_learnings(agent)
    fence = None if replace_with is None else fences.of_list(scope)
    given, curated_at, evictable = texts, None, list[str]()
    while True:
        findings = [checking.check(text) for text in texts]
        rules = [
            scripts.Rule(draft(learning_content(text), agent), bool(finding), sources)
            for text, finding, sources in zip(texts, findings, merged_from or [[]] * len(texts), strict=True)
        ]
        try:
            saved = await call.write(
                scripts.append_learning(scope, fence, expected_version, rules, curated_at, evictable)
            )
            break
        except Refusal as refusal:
            if refusal.reason != "curate":
                raise _explain(refusal, texts, findings) from None
        curated_at, texts, evictable = await curate(call.space, scope, given)
    return LearningsSaved(
        agent_id=agent if agent_id is None else agent_id,
        count=saved.total,
        version=saved.version,
        ids=saved.ids,
        added=saved.added,
        evicted=saved.evicted,
        team=team,
        warnings=[_advice(i, found) for i in saved.doubted if (found := findings[i])],
    )


@handles(Learnings.get_learnings)
async def get_learnings(call: Call, agent_id: Owner, team: str | None) -> LearningList:
    agent = "" if team else call.caller.owner(agent_id)
    scope = Scope.of_team(team) if team else Scope.of_learnings(agent)
    cap, version, views = await call.space.run(scripts.get_learnings(scope))
    if team and not views and team not in (await read_rules(call.space)).policy.teams:
        raise NotFound(_NO_TEAM)
    return LearningList(
        agent_id=agent if agent_id is None or team else agent_id,
        team=team,
        learnings=[to_record(view) for view in views],
        count=len(views),
        cap=cap,
        version=version,
    )


@handles(Learnings.share_learning)
async def share_learning(call: Call, id: str, team: str) -> LearningShared:
    try:
        id, count, version = await call.write(
            scripts.share_learning(id, Scope.of_team(team), call.reach, new_id())
        )
    except Refusal as refusal:
        raise _explain(refusal, [], []) from None
    return LearningShared(id=id, team=team, count=count, version=version)


def _check_sources(merged_from: list[list[str]], replace_with: list[str] | None) -> None:
    if replace_with is None or len(merged_from) != len(replace_with):
        raise InvalidArgument("merged_from: give one list of ids, perhaps empty, for each of replace_with.")
    named = [id for ids in merged_from for id in ids]
    if len(set(named)) < len(named):
        raise InvalidArgument("merged_from: an id is named twice. Its credit can go to only one rule.")


def _advice(index: int, finding: checking.Finding) -> str:
    condition = ", but only if the person asked for it to be saved" if finding.kind == "preference" else ""
    return f"Entry {index + 1}: {finding.why}. Use {finding.use}{condition}."


def _explain(refusal: Refusal, texts: list[str], findings: list[checking.Finding | None]) -> FleetloreError:
    match refusal.reason:
        case "team":
            return NotFound(_NO_TEAM)
        case "missing":
            return NotFound("id: there is no such record. It may have been erased.")
        case "kind":
            return InvalidArgument("id: this record is not a learning.")
        case "merged_from":
            id = refusal.detail(str)
            return InvalidArgument(f"merged_from: {id!r} is not in the present list. Nothing was saved.")
    if refusal.reason == "hygiene":
        refused = {i: found for i in refusal.detail(list[int]) if (found := findings[i])}
        return NotALearning(
            "Nothing was saved: a learning is a reusable rule. "
            + " ".join(_advice(i, found) for i, found in refused.items())
            + " Then send the other entries again.",
            {"entries": [{"index": i, "text": texts[i], **found._asdict()} for i, found in refused.items()]},
        )
    (cap, version, views), count = refusal.detail(tuple[scripts.Held, int])
    present = [to_record(view) for view in views]
    details: dict[str, Any] = {
        "version": version,
        "learnings": [{"id": r.id, "text": r.text, "credit": r.credit.model_dump()} for r in present],
    }
    if refusal.reason == "version":
        return VersionConflict(
            f"Nothing was saved: the learnings are now at version {version}. Work your change into the "
            f"present list, and send it with expected_version={version}.",
            details,
        )
    return CapReached(
        f"Nothing was saved: that would make {count} learnings, and the cap is {cap}. Merge overlapping "
        f"rules and drop weak ones, then call append_learning with replace_with=[at most {cap} rules, your "
        f"new ones included] and expected_version={version}. merged_from keeps their credit.",
        {**details, "cap": cap, "count": len(present), "drop_candidates": _weakest(present, count - cap)},
    )


def _weakest(present: list[Record], excess: int) -> list[dict[str, str]]:
    """The best entries to drop: those that fail hygiene, then the worst credit, then the oldest."""
    rated = [(checking.check(record.text), record) for record in present]
    rated.sort(key=lambda pair: (pair[0] is None, pair[1].credit.mean))
    return [
        {
            "id": record.id,
            "text": record.text,
            "why": finding.why
            if finding
            else f"credited {record.credit.good:g} good, {record.credit.bad:g} bad",
        }
        for finding, record in rated[: max(excess, 3)]
    ]
