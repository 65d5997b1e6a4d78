"""What an erasure by phrase or by person would reach, for a dry run and for a person's export."""

from collections.abc import AsyncIterator

from fleetlore.errors import InvalidArgument
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.traces import scripts
from fleetlore.memory.logbook.scripts import Person, people
from fleetlore.memory.partitions.handlers import read_partitions
from fleetlore.memory.partitions.scripts import Listed
from fleetlore.search.rank.query_fingerprint import of_user
from fleetlore.store.keys import escape
from fleetlore.store.scopes import EVERYWHERE, Reach
from fleetlore.store.space import Space
from fleetlore.text.phrases import holds, words


def selection_for(mentioning: list[str], user: str | None, reach: Reach = EVERYWHERE) -> Selection:
    phrases = [*map(words, mentioning)]
    for position, phrase in enumerate(phrases):
        if phrase.isspace():
            raise InvalidArgument(f"mentioning.{position}: it has no letter or digit.")
    return Selection(None, False, None, *reach, phrases=list(dict.fromkeys(phrases)), person=user)


async def read_person(space: Space, user: str) -> Person:
    _, (person,) = await space.run(people(b"0", Reach(user=escape(user))))
    return person


async def named_people(space: Space, selection: Selection) -> list[Person]:
    """The other people whose user id holds a phrase."""
    if not selection.phrases:
        return []
    rows = space.rows(lambda cursor: people(cursor, EVERYWHERE))
    return sorted(
        {row async for row in rows if row.user != selection.person and holds(selection.phrases, [row.user])}
    )


async def named_partitions(space: Space, selection: Selection) -> list[Listed]:
    """The partitions whose name, or whose session's name, holds a phrase or names the person."""
    if not (selection.phrases or selection.person):
        return []
    names = {
        row.name async for row in space.rows(scripts.named_partitions) if any(map(selection.is_in_name, row))
    }
    return [row async for row in read_partitions(space, sorted(names))]


async def queries_of(space: Space, user: str) -> AsyncIterator[scripts.Asked]:
    after: bytes | None = b""
    while after is not None:
        after, found = await space.run(scripts.queries(of_user(user), after, None))
        for each in found:
            yield each
