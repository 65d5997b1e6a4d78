"""What mem0's `get_all` gives. Each memory becomes a fact, and so does each relation of its graph."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from fleetlore.transfer import lines
from fleetlore.transfer.readers import graph
from fleetlore.transfer.readers.entries import Entry, Found, Reading, Unreadable, tags_of
from fleetlore.transfer.readers.objects import TEXTS, Fields, metadata_of, read_objects, text_of

# These say nothing of their own: mem0 makes them up, or works them out from the text, the time or a query.
_DERIVED = ("hash", "structured_attributes", "structuredattributes", "score", "id")


def is_memory(fields: Fields) -> bool:
    return isinstance(fields.get("memory"), str) and not fields.first(TEXTS)


def read(reading: Reading) -> Iterator[Found]:
    def facts(number: int, fields: Fields) -> Iterator[Entry]:
        is_relation = not is_memory(fields) and graph.is_relation(fields)
        yield graph.relation(reading, number, fields) if is_relation else _memory(reading, number, fields)

    return read_objects(reading, facts)


def _last_moment(end: datetime, written: str) -> datetime:
    """mem0 still shows a memory on the day of its expiry, which it counts in UTC."""
    is_a_day = end.tzinfo is None and end.time() == time() and ":" not in written
    return end.replace(tzinfo=UTC) + timedelta(days=1) if is_a_day else end


def _memory(reading: Reading, number: int, fields: Fields) -> Entry:
    text, tags = text_of(fields, "memory"), tags_of(fields.get("categories"))
    author, user = fields.first(("agent_id", "agentid")), fields.first(("user_id", "userid"))
    entry = Entry(number, lines.Fact, ["mem0", text, user and str(fields[user])], text, tags)
    entry.fields["agent_id"] = fields[author] if author else None
    if expiry := fields.first(("expiration_date", "expirationdate")):
        end = reading.clock.read(fields[expiry])
        if end.year <= 2200:
            entry.fields["expires_at"] = end = reading.clock.place(_last_moment(end, str(fields[expiry])))
            if end <= datetime.now(UTC):
                raise Unreadable("it has expired")
    if user:
        tags.append(f"user:{fields[user]}")
        reading.notes["Memories of one user, which the whole space can read, tagged user:<id>"] += 1
    timed = fields.first(graph.CREATED)
    read = [timed if timed and reading.date(entry, fields[timed]) else None, author, expiry]
    entry.fields["metadata"] = metadata_of(
        reading, fields.without([*read, "memory", "categories", *_DERIVED])
    )
    return entry
