"""Updating a record: reading it, working out what it becomes, and writing that if it has not changed."""

from collections.abc import Sequence
from typing import NamedTuple

from fleetlore.contract.arguments import MAX_TAGS, Metadata
from fleetlore.contract.learnings import MAX_RULE
from fleetlore.contract.undoing import Undoing, Updated
from fleetlore.errors import (
    FleetloreError,
    Forbidden,
    InvalidArgument,
    NotALearning,
    NotFound,
    TooLarge,
    VersionConflict,
)
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.corrections.images import Aspect, Image, image_of, image_of_contribution, images_of
from fleetlore.memory.corrections.rewriting import Rewrite, rewrite_of
from fleetlore.memory.erasure.copies import images_without
from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.facts.revising import Revision, by_fact, revision
from fleetlore.memory.journal.merging import freed
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import etag_of
from fleetlore.store.records import Stored, new_id
from fleetlore.store.scopes import FACTS, Reach
from fleetlore.store.scripts import write
from fleetlore.store.space import Refusal
from fleetlore.store.statements import Statement, without_repeats
from fleetlore.text.hygiene import checking

MOST_CONTRIBUTIONS = 100
_MOST_IMAGES_TO_SECOND = 64  # so that updates which change nothing push out no other's image


class Dropped(NamedTuple):
    """A contribution that is erased because its entry gets new text."""

    id: str
    image: Image | None


class Untagged(NamedTuple):
    """A contribution that must lose a tag, or its entry would go on showing that tag."""

    rewrite: Rewrite
    image: Image | None


class Change(NamedTuple):
    rewrite: Rewrite
    revision: Revision | None  # used instead of `rewrite` where others' statements must stay
    is_reworded: bool
    history_id: str | None  # for a key's old text
    expires: int | None  # of a key's new text
    dropped: list[Dropped]
    untagged: list[Untagged]
    trimmed: list[Target]  # earlier images, which lose the statements that leave the record
    images: list[Image]
    erased_aspects: list[str]  # nobody can take these changes back, so their earlier images go
    fails_hygiene: bool
    fences: list[str]


@write()
def _update(
    id: str, reach: Reach, own_only: bool, keep_credit: bool, change: Change | None
) -> tuple[str, str, bool]:
    """Gives the id, that of the old text in its key's history, and whether to warn of hygiene."""


@handles(Undoing.update)
async def update(
    call: Call,
    id: str,
    text: str | None,
    tags: list[str] | None,
    metadata: Metadata,
    keep_credit: bool,
    if_match: str | None,
) -> Updated:
    if text is None and tags is None and metadata is None:
        raise InvalidArgument("Give at least one of text, tags and metadata.")
    while True:
        try:
            change, problem = await _change(call, id, text, tags, metadata, if_match), None
        except (NotFound, InvalidArgument, TooLarge, Forbidden, VersionConflict) as error:
            change, problem = None, error  # the script runs even so, since this may be a replay
        try:
            id, old, doubted = await call.write(
                _update(id, call.reach, call.caller.own_only, keep_credit, change)
            )
        except Refusal as refusal:
            if problem or refusal.reason != "changed":
                raise problem or _explain(refusal, text or "") from None
        else:
            warnings = [_advice(text or "")] if doubted else []
            if tags is not None and await _has_other_tags(call, id, tags):
                warnings.append("tags: those that other agents gave it stay.")
            return Updated(id=id, superseded=old or None, warnings=warnings)


async def _has_other_tags(call: Call, id: str, tags: list[str]) -> bool:
    (found,) = await locate(call.space, [id])
    lent = found.view.merged.tags if found and found.view.merged else []
    return bool(found and {*found.view.record.tags, *lent} - {*tags})


async def _change(
    call: Call, id: str, text: str | None, tags: list[str] | None, metadata: Metadata, if_match: str | None
) -> Change:
    """An agent that has stated the record changes its own statements. Anyone else changes them all."""
    agent = call.caller.agent()
    record, contributions, count = await _read(call, id, tags, if_match)
    said = [each for each in record.said if agent is not None and each.author == agent]
    if record.scope.kind == "learning" and len(said) < len(record.said):  # a list has one wording of a rule
        said = []
    is_stater, said = bool(said), said or [*record.said]
    others = [each for each in record.said if each not in said]
    text = None if text == record.text else text
    if text and record.scope.kind == "learning" and len(text) > MAX_RULE:
        raise TooLarge(f"text: a learning has at most {MAX_RULE:,} characters.")
    if text and count > len(contributions):
        raise _too_many()

    own = [each for each in contributions if each.author == agent or not is_stater]
    going = own if text else []
    staying = [each for each in contributions if text and each not in going]
    asked = {aspect for aspect, labels in (("tags", tags), ("metadata", metadata)) if labels is not None}
    if tags is None and going:  # the entry keeps the tags of the contributions that are erased
        tags = list(dict.fromkeys(tag for each in (record, *going) for tag in each.tags))[:MAX_TAGS]
    corrected = [_corrected(each, text, tags, metadata) for each in said]
    kept, *leaving = by_fact([*others, *corrected]) if others else [corrected]
    to_history = record.scope == FACTS and "key" in record.body and bool(text or leaving)

    # An author's or an operator's new words erase the old ones. Any agent's other changes can be taken back.
    given: dict[Aspect, bool] = {
        "text": bool(text),
        "tags": tags is not None,
        "metadata": metadata is not None,
    }
    changed = [aspect for aspect, is_given in given.items() if is_given and not to_history]
    undoable = [aspect for aspect in changed if agent is not None and not (aspect == "text" and is_stater)]
    erased = [aspect for aspect in changed if aspect not in undoable and not others]
    ends = [each.expires for each in without_repeats(said)]
    is_leaving = others and not to_history and (leaving or text)
    return Change(
        rewrite_of(record, corrected, count, [*map(freed, staying)]),
        revision(record, kept, leaving) if others and not to_history else None,
        bool(text),
        new_id() if to_history else None,
        None if None in ends else max(filter(None, ends)),
        [
            Dropped(each.id, image_of_contribution(record, each) if "text" in undoable else None)
            for each in going
        ],
        [] if text or tags is None else _untagged(own, tags, is_undoable=agent is not None),
        await images_without(call.space, record, said) if is_leaving else [],
        [
            image_of(record, aspect, said)
            for aspect in undoable
            if _differs(aspect, said, corrected)
            or (aspect in asked and await _seconds_another(call, record, aspect))
        ],
        [*erased, *["contribution"] * ("text" in erased)],
        bool(text and record.scope.kind == "learning" and checking.check(text)),
        fences.of_correction(id, call.asked[1])
        + (fences.of_record(record, agent if others or staying else fences.ANYONE) if text else []),
    )


def _untagged(contributions: list[Stored], kept: list[str], *, is_undoable: bool) -> list[Untagged]:
    return [
        Untagged(
            rewrite_of(each, [each.said[0]._replace(tags=[tag for tag in each.tags if tag in kept])]),
            image_of(each, "tags", each.said) if is_undoable else None,
        )
        for each in contributions
        if {*each.tags} - {*kept}
    ]


async def _read(
    call: Call, id: str, tags: list[str] | None, if_match: str | None
) -> tuple[Stored, list[Stored], int]:
    """The record to correct, its first contributions, and how many it has."""
    (found,) = await locate(call.space, [id], call.reach, 1 + MOST_CONTRIBUTIONS)
    if not found:
        raise _explain(Refusal(b"missing"), "")
    record, merged, agent = found.named, found.view.merged, call.caller.agent()
    if record.scope.kind == "checkpoint":
        raise InvalidArgument("id: a checkpoint is never overwritten. Save a new one, and forget this one.")
    if record.scope.is_past:
        raise InvalidArgument(
            "id: this is an earlier value. Update the current one, or revert to this first."
        )
    if if_match and if_match != etag_of(found.view):
        raise VersionConflict("Nothing was changed: the record has changed since it was read. Read it again.")
    if record.entry or not merged:
        return record, [], 0
    contributions = [part for part, _ in found.parts[1:]]
    if record.author == agent or agent not in merged.agents:
        if tags is not None and merged.contributions > len(contributions) and {*merged.tags} - {*tags}:
            raise _too_many()
        return record, contributions, merged.contributions
    if own := next((each for each in contributions if each.author == agent), None):
        return own, [], 0
    raise _too_many()


def _corrected(said: Statement, text: str | None, tags: list[str] | None, metadata: Metadata) -> Statement:
    return said._replace(
        text=text or said.text,
        tags=said.tags if tags is None else tags,
        metadata=said.metadata if metadata is None else metadata,
    )


def _differs(aspect: Aspect, before: Sequence[Statement], after: Sequence[Statement]) -> bool:
    return repr([getattr(each, aspect) for each in before]) != repr([getattr(each, aspect) for each in after])


async def _seconds_another(call: Call, record: Stored, aspect: Aspect) -> bool:
    """Labels that an agent sets again must stay if the agent that set them first is rolled back."""
    images = await images_of(call.space, record.id)
    enders = [image.agents.get("ender") for image in images if image.body["aspect"] == aspect]
    return bool(enders) and enders[-1] != call.caller.agent() and len(images) < _MOST_IMAGES_TO_SECOND


def _too_many() -> TooLarge:
    return TooLarge(
        f"id: this entry has over {MOST_CONTRIBUTIONS} contributions. Forget it, and write a new one."
    )


def _advice(text: str) -> str:
    found = checking.check(text)
    return f"text: {found.why}. Use {found.use}." if found else "text: it is not a reusable rule."


def _explain(refusal: Refusal, text: str) -> FleetloreError:
    match refusal.reason:
        case "missing":
            return NotFound("id: there is no such record. It may have been erased.")
        case "author":
            return Forbidden("Nothing was changed: this is another agent's record, or a team's.")
        case "twin":
            return InvalidArgument(
                f"text: {refusal.detail(str)} says this already. Forget this record instead."
            )
    return NotALearning(f"Nothing was changed: a learning is a reusable rule. {_advice(text)}")
