"""Takes back an agent's changes to tags or metadata, statement by statement.

An agent that has stated a record changes only its own statements, so each has its own chain of images.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from fleetlore.memory.corrections.images import Aspect, originals
from fleetlore.memory.facts.revising import apply_revision, revision
from fleetlore.memory.rollback.steps import Rollback
from fleetlore.store import scripts
from fleetlore.store.records import Stored
from fleetlore.store.statements import Statement

_Identity = tuple[str | None, int]


@dataclass
class Relabelling:
    """The plan is the same after any of `mended` and any erasure of `spare`, so a step may stop there."""

    # Others' images of the agent's labels get those from before it, for when they are rolled back too.
    mended: list[scripts.Step[bool]] = field(default_factory=list)
    spare: list[Stored] = field(default_factory=list)  # the agent's images of its own labels
    used: list[Stored] = field(default_factory=list)  # and its other ones
    image: Stored | None = None  # a made-up one, of the statements that still have its labels


def plan_labels(rollback: Rollback, record: Stored, aspect: Aspect, chain: Sequence[Stored]) -> Relabelling:
    plan, before = Relabelling(), dict[_Identity, Statement]()
    for image in chain:
        held = [*_held(image, record)]
        if rollback.has_ended(image):
            first = {_identity(now): _with(aspect, now, old) for now, old in held}
            (plan.used if first.keys() - before.keys() else plan.spare).append(image)
            before = first | before
        elif older := {
            _identity(old): before[_identity(now)] for now, old in held if _identity(now) in before
        }:
            said = [_with(aspect, each, older.get(_identity(each), each)) for each in image.said]
            mended = revision(image, said)
            mended = mended if image.statements else mended._replace(statements=[])
            plan.mended.append(apply_revision(image.as_read, mended))
            for now, _ in held:
                before.pop(_identity(now), None)
    if before:
        plan.image = replace(plan.used[-1], statements=[*before.values()])
    return plan


def _held(image: Stored, record: Stored) -> Iterator[tuple[Statement, Statement]]:
    """Each of the record's statements that the image has, and its copy there."""
    pairs = zip(record.said, originals(image, record.said), strict=True)
    return ((now, old) for now, old in pairs if old)


def _identity(said: Statement) -> _Identity:
    return said.author, said.created


def _with(aspect: Aspect, said: Statement, source: Statement) -> Statement:
    return said._replace(**{aspect: getattr(source, aspect)})
