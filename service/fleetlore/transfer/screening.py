"""Applies the policy `secrets` to what an import has read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fleetlore.memory.secrets import screening
from fleetlore.store.root import Root
from fleetlore.transfer.readers.entries import Entry, Found, Opening, Reading, Skipped


def screened(found: Iterable[Found], reading: Reading, root: Root, notes: list[str]) -> Iterator[Found]:
    for each in found:
        if root.policy.secrets == "off":
            yield each
        elif isinstance(each, Entry):
            yield _entry(each, reading.unit, root, notes)
        elif isinstance(each, Opening) and screening.refusal(screening.findings(each.rules), root):
            notes.append("A partition is left out: its name seems to hold a secret")
        else:
            yield each


def _entry(entry: Entry, unit: str, root: Root, notes: list[str]) -> Entry | Skipped:
    parts: dict[str, Any] = entry.fields | {"text": entry.text, "tags": entry.tags}
    if not (found := screening.findings(parts)):
        return entry
    if screening.refusal(found, root):
        return Skipped(entry.line, "; ".join(map(str, found)))
    place = f"{unit.capitalize()} {entry.line}"
    notes += [f"{place}, {warning.rstrip('.')}" for warning in screening.warnings(found, root)]
    if root.policy.secrets == "warn":
        return entry
    parts |= screening.redacted(parts, found, root.salt)
    text, tags = parts.pop("text"), parts.pop("tags")
    # An id made of the secret alone would let a reader test guesses. One that the space has already stays.
    identity = [*entry.identity, root.salt.decode()]
    return replace(entry, text=text, tags=tags, fields=parts, identity=identity, unredacted=entry.identity)
