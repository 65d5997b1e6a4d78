"""Takes back an agent's corrections and shares, from the before-images that they left."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from fleetlore.memory.corrections.handlers import MOST_CONTRIBUTIONS
from fleetlore.memory.corrections.images import Aspect, images_of, originals
from fleetlore.memory.corrections.rewriting import Rewrite, rewrite_of
from fleetlore.memory.facts.revising import Part, by_fact, part_of
from fleetlore.memory.journal.handlers import journal_content
from fleetlore.memory.journal.merging import freed
from fleetlore.memory.learnings.handlers import learning_content
from fleetlore.memory.reading.lookup import Located, locate
from fleetlore.memory.records import draft
from fleetlore.memory.rollback.labels import plan_labels
from fleetlore.memory.rollback.lists import first_drop_from_a_team, read_shares
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import REPLACED_ID, AsRead, Draft, Stored
from fleetlore.store.scopes import FACTS, UNDO, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import scan
from fleetlore.store.statements import Statement, without
from fleetlore.store.values import Escaped

_FOLDS_A_STEP = 16


class Fold(NamedTuple):
    """Erases an image of what the agent wrote, and passes its credit to the earlier image `into`, if any.

    If another agent has changed the record since, rolling that back later must bring `into` back, so it
    `takes_end` too. The plan is the same after any of a record's folds, so they need not share a script.
    """

    image: AsRead
    into: str
    takes_end: bool


class Returning(NamedTuple):
    image: str
    draft: Draft


class Following(NamedTuple):
    """Another agent's image of statements that become a fact of their own, which it goes with."""

    image: str
    fact: str


class Restoration(NamedTuple):
    rewrite: Rewrite
    text_image: str | None
    parts: list[Part]  # statements that others have made of the agent's words
    contributions: list[Returning]
    following: list[Following]


@script
def _fold_images(folds: list[Fold]) -> bool: ...


@script
def _restore_correction(
    receipt: str, used: list[AsRead], latest: int, restoration: Restoration | None, pin: str | None
) -> bool:
    """Applies a restoration and erases the `used` images. `pin` is the image to take the pin from.

    `latest` is the time of the last image, since an agent that sets labels again changes nothing else.
    """


@script
def _restore_list(
    receipt: str, read: AsRead, scope_id: Scope, position: int, agent: Escaped, since: int, latest: int
) -> bool: ...


async def plan(aspects: Sequence[Aspect], rollback: Rollback, first: str) -> Step:
    page, following = await rollback.space.run(scan(UNDO, int(first or 0), None))
    return await _plan_images(rollback, Step(None if following is None else str(following)), aspects, page)


async def plan_late_shares(rollback: Rollback, _: str) -> Step:
    """A rule that was shared after a drop may have taken the dropped rule's place, or have its words."""
    dropped = await first_drop_from_a_team(rollback)
    return Step() if dropped is None else await plan_shares(rollback, "", dropped)


async def plan_shares(rollback: Rollback, _: str, after: int = 0) -> Step:
    """The latest goes back first, since each share's position counts the rules that were shared after it."""
    shares = [image for image in await read_shares(rollback) if image.times["ended"] > after]
    return await _plan_images(rollback, Step(), ("list",), shares)


async def _plan_images(
    rollback: Rollback, step: Step, aspects: Sequence[Aspect], page: Sequence[Stored]
) -> Step:
    for id in dict.fromkeys(i.lookup for i in page if rollback.has_ended(i) and i.body["aspect"] in aspects):
        if (id, *aspects) in rollback.planned:
            continue
        rollback.planned.add((id, *aspects))
        found = await locate(rollback.space, [id, REPLACED_ID + id], contributions=1 + MOST_CONTRIBUTIONS)
        if located := found[0] or found[1]:
            _plan_record(rollback, step, located, aspects, await images_of(rollback.space, id))
    return step


def _plan_record(
    rollback: Rollback, step: Step, found: Located, aspects: Sequence[Aspect], images: list[Stored]
) -> None:
    record, selection = found.named, rollback.selection
    folds, used, restoring = list[Fold](), list[Stored](), dict[Aspect, Stored]()
    for aspect in aspects:
        chain = [image for image in images if image.body["aspect"] == aspect]
        if aspect in ("tags", "metadata"):
            labels = plan_labels(rollback, _latest(rollback, found), aspect, chain)
            step.writes += labels.mended
            folds += [Fold(image.as_read, "", False) for image in labels.spare]
            used += labels.used
            restoring |= {aspect: labels.image} if labels.image else {}
            continue
        last_run = [*takewhile(rollback.has_ended, reversed(chain))]
        # If the text is another's by now, that correction's image has been erased, and its text must stay.
        if last_run and (aspect != "text" or selection.covers(record.writer, record.worded)):
            restoring[aspect] = last_run[-1]
        used += last_run[-1:]
        folds += [Fold(image.as_read, last_run[-1].id, False) for image in last_run[:-1]]
        head = None
        for image, following in pairwise(chain[: len(chain) - len(last_run)]):
            if head := (head or image) if rollback.has_ended(image) else None:
                folds.append(Fold(following.as_read, head.id, True))
    step.writes += [_fold_images(folds[i : i + _FOLDS_A_STEP]) for i in range(0, len(folds), _FOLDS_A_STEP)]

    restoration, pin = None, restoring.pop("pin", None)
    if left := restoring.get("list"):
        if not selection.takes_whole(rollback.latest(record)):
            step.restored.append(record.id.removeprefix(REPLACED_ID))
            rollback.relisted.add(record.id)
            rollback.unshared.add(record.id)
            step.writes.append(
                _restore_list(
                    rollback.receipt,
                    record.as_read,
                    left.body["list"],
                    left.times["position"],
                    selection.author,
                    *rollback.window,
                )
            )
    elif restoring and (restoration := _restoration(rollback, found, restoring, images)):
        step.restored += [
            _latest(rollback, found).id.removeprefix(REPLACED_ID),
            *(each.draft.id for each in restoration.contributions),
        ]
    if pin and (pin.has("pinned") == record.has("pinned") or selection.takes_whole(rollback.latest(record))):
        pin = None
    step.restored += [record.id.removeprefix(REPLACED_ID)] * bool(pin)
    reads = [image.as_read for image in used]
    latest = max((image.times["ended"] for image in images), default=0)
    step.writes.append(
        _restore_correction(rollback.receipt, reads, latest, restoration, pin.id if pin else None)
    )


def _latest(rollback: Rollback, found: Located) -> Stored:
    return rollback.rewritten.get(rollback.stored_ids.get(found.named.id, found.named.id), found.named)


def _restoration(
    rollback: Rollback, found: Located, restoring: dict[Aspect, Stored], images: list[Stored]
) -> Restoration | None:
    """Gives nothing if the record is about to be erased anyway."""
    record, text = _latest(rollback, found), restoring.get("text")
    before, later = _as_it_was(rollback, record, restoring)
    count = found.view.merged.contributions if found.view.merged and not record.entry else 0
    # Contributions that joined the agent's words keep those words. If there are too many to free in one step,
    # the entry is not restored, and the erasure frees them.
    joined = [part for part, _ in found.parts[1:]] if text and count else []
    if rollback.selection.takes_whole(before) or (text and count > len(joined)):
        return None
    rollback.rewritten[rollback.stored_ids.get(found.named.id, found.named.id)] = before
    parts = [(part_of(group), group) for group in by_fact(later)]
    return Restoration(
        rewrite_of(record, before.said, count, [*map(freed, joined)]),
        text.id if text else None,
        [part for part, _ in parts],
        [
            Returning(each.id, _contribution(each))
            for each in images
            if text and each.body["aspect"] == "contribution" and each.times["ended"] >= text.times["ended"]
            if not rollback.selection.takes_whole(each)
        ],
        [
            Following(image.id, part.draft.id)
            for part, group in parts
            for image in images
            if image.statements and not rollback.has_ended(image) and image.body["aspect"] != "text"
            if any(originals(image, group)) and not any(originals(image, before.said))
        ],
    )


def _as_it_was(
    rollback: Rollback, record: Stored, images: dict[Aspect, Stored]
) -> tuple[Stored, list[Statement]]:
    """The record with those aspects back, and the statements that then no longer belong to it."""
    said, later = [*record.said], list[Statement]()
    if (text := images.get("text")) and record.scope == FACTS and said[0].created <= text.times["ended"]:
        covers = rollback.selection.covers
        later = [s for s in said if s.created > text.times["ended"] and not covers(s.author, s.created)]
        said = without(said, later)
    for aspect, image in images.items():
        said = [_with_aspect(*pair, aspect, image) for pair in zip(said, originals(image, said), strict=True)]
    if record.scope == FACTS and "key" not in record.body:
        # The agent's own statements stay for now, since they are about to be erased.
        apart = [
            each
            for group in by_fact(said)[1:]
            for each in group
            if not rollback.selection.covers(each.author, each.created)
        ]
        said, later = without(said, apart), [*later, *apart]
    if text:
        times = {name: time for name, time in record.times.items() if name != "edited"}
        times |= {"edited": text.worded} if "edited" in text.times else {}
        agents = {name: agent for name, agent in record.agents.items() if name != "editor"}
        agents |= {"editor": text.agents["editor"]} if "editor" in text.agents else {}
        record = replace(record, times=times, agents=agents, body=record.body | {"text": text.text})
        if record.scope.kind == "learning":  # a dry run goes on to ask which rules its list has
            record = replace(record, lookup=learning_content(text.text)[0].decode())
    return replace(record.showing(said), statements=said if record.statements else ()), later


def _with_aspect(said: Statement, old: Statement | None, aspect: Aspect, image: Stored) -> Statement:
    """A statement that was made after the change keeps its own labels."""
    if old:
        return said._replace(**{aspect: getattr(old, aspect)})
    return said._replace(text=image.text) if aspect == "text" else said


def _contribution(image: Stored) -> Draft:
    id = image.id.removeprefix(REPLACED_ID)
    return draft(journal_content(image.text), image.author, image.tags, image.metadata, id=id)
