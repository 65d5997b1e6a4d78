"""Short ways to say what the behaviour tests do again and again."""

from datetime import UTC, datetime

from fleetlore.errors import NotFound

HOUR, DAY = 3600, 86_400
# A lifetime for tests that really sleep. They check only what holds after it, so a slow machine passes too.
BRIEF = 0.2
PAST_BRIEF = BRIEF + 0.05


def ids(records):
    return [record.id for record in records]


def texts(records):
    return [record.text for record in records]


async def recalled(memory, query="", k=10, **filters):
    """The texts that a recall gives, best first."""
    return texts((await memory.recall(query, k, **filters)).hits)


async def listed(memory, kind=None, *, limit=1000, **filters):
    """Every record of a listing, over all its pages."""
    records, cursor = [], None
    while True:
        page = await memory.list_records(kind, limit=limit, cursor=cursor, **filters)
        records += page.records
        if (cursor := page.next_cursor) is None:
            return records


async def exists(memory, id):
    try:
        await memory.get(id)
    except NotFound:
        return False
    return True


async def checkpoint(memory, body, *, title="Note", sensitivity="normal", key=None, **options):
    """For the client's own user, or else for "default"."""
    options.setdefault("user_id", memory._caller.user() or "default")
    return await memory.append_checkpoint(title, body, sensitivity, key or body[:200], **options)


async def write_many(memory, operation, arguments):
    """Runs one operation for each set of arguments, in batches, and gives the ids."""
    items = [{"operation": operation, "arguments": given} for given in arguments]
    written = []
    for start in range(0, len(items), 1000):
        for outcome in (await memory.batch(items[start : start + 1000])).results:
            assert outcome.ok, outcome.error
            written.append(outcome.result["id"])
    return written


async def write_kind(memory, kind, text):
    """Writes one record of a kind and gives its id. A partition's goes to "scratch"."""
    match kind:
        case "fact":
            return (await memory.remember(text)).id
        case "journal":
            return (await memory.append_journal(text)).id
        case "learning":
            return (await memory.append_learning(learnings=[text])).ids[0]
        case "checkpoint":
            return (await checkpoint(memory, text)).id
        case "partition":
            return (await memory.remember_in_partition("scratch", text)).id


KINDS = ["fact", "journal", "learning", "checkpoint", "partition"]


async def make_it_midday(memory):
    """Picks the time zone in which it is noon, so that a test's entries all fall on one day."""
    await memory.configure(timezone=f"Etc/GMT{datetime.now(UTC).hour - 12:+d}")
