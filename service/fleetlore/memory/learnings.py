"""Learnings: one agent's capped list of rules for every future run."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from fleetlore.errors import CapReached, FleetloreError, InvalidArgument, NotALearning, VersionConflict
from fleetlore.memory.arguments import MAX_ITEMS, IdempotencyKey, Owner, not_blank
from fleetlore.memory.call import Call
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.records import Record, to_record
from fleetlore.store.keys import escape
from fleetlore.store.records import digest, draft, new_id
from fleetlore.store.scripts import Lazy, Script
from fleetlore.store.space import Refusal
from fleetlore.text import hygiene

_APPEND, _GET = Script("append_learning"), Script("get_learnings")

Rule = Annotated[str, StringConstraints(min_length=1, max_length=2000), AfterValidator(not_blank)]
Rules = Annotated[list[Rule], Field(max_length=MAX_ITEMS)]


class LearningsSaved(Written):
    """The list after a write. `ids` has one id for each entry given; a repeat has the stored one's."""

    success: bool = True
    agent_id: int | str
    count: int
    version: int
    ids: list[str]
    added: int
    warnings: list[str]


class LearningList(BaseModel):
    """One agent's learnings, in order."""

    agent_id: int | str
    learnings: list[Record]
    count: int
    cap: int
    version: int


def learning_lookup(text: str) -> bytes:
    return digest(" ".join(text.casefold().split()))


class Learnings:
    @operation("agent", pipelined=True)
    @staticmethod
    async def append_learning(
        call: Call,
        agent_id: Owner = None,
        learnings: Annotated[Rules | None, Field(description="Rules to add.")] = None,
        *,
        replace_with: Annotated[Rules | None, Field(description="The whole new list, instead.")] = None,
        expected_version: Annotated[
            Annotated[int, Field(ge=0, lt=10**14)] | None, Field(description="The version that you read.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> LearningsSaved:
        """Save reusable rules for your every future run ("Page Stripe lists: they stop at 100 rows").

        Not facts about one thing (remember), reports of a run (append_journal) or a person's preferences.
        The list is capped: when it is full, consolidate it with replace_with, and pass expected_version so
        that a concurrent append is not dropped.
        """
        texts = learnings if replace_with is None else replace_with
        if texts is None or (learnings is not None and replace_with is not None):
            raise InvalidArgument("Give exactly one of learnings and replace_with.")
        if learnings == []:
            raise InvalidArgument("learnings: the list is empty. To clear them, pass replace_with=[].")
        agent = call.caller.owner(agent_id)
        findings = [hygiene.check(text) for text in texts]
        entries: list[Lazy] = []
        for text, finding in zip(texts, findings, strict=True):
            entries += (
                *draft(new_id(), agent, learning_lookup(text), (), {"text": text}),
                1 if finding else 0,
            )
        expected = "" if expected_version is None else expected_version
        try:
            count, version, added, doubted, ids = await call.write(
                _APPEND, escape(agent), int(replace_with is not None), expected, *entries
            )
        except Refusal as refusal:
            raise _explain(refusal, texts, findings) from None
        return LearningsSaved(
            agent_id=agent if agent_id is None else agent_id,
            count=int(count),
            version=int(version),
            ids=ids.split(",") if ids else [],
            added=int(added),
            warnings=[
                _advice(int(i), found) for i in doubted.split(",") if i and (found := findings[int(i)])
            ],
        )

    @operation("reader")
    @staticmethod
    async def get_learnings(call: Call, agent_id: Owner = None) -> LearningList:
        """Read an agent's learnings, with their credit, the cap and the list's version."""
        agent = call.caller.owner(agent_id)
        cap, version, views = await call.space.run(_GET, escape(agent))
        return LearningList(
            agent_id=agent if agent_id is None else agent_id,
            learnings=[to_record(view) for view in views],
            count=len(views),
            cap=cap,
            version=version,
        )


def _advice(index: int, finding: hygiene.Finding) -> str:
    condition = ", but only if the person asked for it to be saved" if finding.kind == "preference" else ""
    return f"Entry {index + 1}: {finding.why}. Use {finding.use}{condition}."


def _explain(refusal: Refusal, texts: list[str], findings: list[hygiene.Finding | None]) -> FleetloreError:
    if refusal.reason == "hygiene":
        refused = {i: found for i in map(int, refusal.facts[0]) if (found := findings[i])}
        return NotALearning(
            "Nothing was saved: a learning is a reusable rule. "
            + " ".join(_advice(i, found) for i, found in refused.items())
            + " Then send the other entries again.",
            {"entries": [{"index": i, "text": texts[i], **found._asdict()} for i, found in refused.items()]},
        )
    version, present = refusal.facts[0], [to_record(view) for view in refusal.facts[1]]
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
    cap, count = refusal.facts[2:]
    return CapReached(
        f"Nothing was saved: that would make {count} learnings, and the cap is {cap}. Merge overlapping "
        f"rules and drop weak ones, then call append_learning with replace_with=[at most {cap} rules, your "
        f"new ones included] and expected_version={version}.",
        {**details, "cap": cap, "count": len(present), "drop_candidates": _weakest(present, count - cap)},
    )


def _weakest(present: list[Record], excess: int) -> list[dict[str, str]]:
    """The best entries to drop: those that fail hygiene, then the worst credit, then the oldest."""
    rated = [(hygiene.check(record.text), record) for record in present]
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
