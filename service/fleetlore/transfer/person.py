"""All that a space holds about one person, as the lines of an export: what `forget_user` would erase."""

from collections.abc import AsyncIterator
from dataclasses import replace

from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.traces.finding import named_partitions, named_people, queries_of, read_person
from fleetlore.memory.erasure.warrants import warrants_holding
from fleetlore.memory.logbook.scripts import Person
from fleetlore.search.rank.query_fingerprint import of_user
from fleetlore.store.credit import OwnCredit
from fleetlore.store.ledger import ONE, Ledger
from fleetlore.store.records import Stored, moment
from fleetlore.store.runs import all_runs
from fleetlore.store.scopes import Scope
from fleetlore.store.space import Space
from fleetlore.store.statements import Statement
from fleetlore.transfer import codec, lines
from fleetlore.transfer.scripts import Exported


async def held_for(space: Space, user: str, selection: Selection) -> AsyncIterator[lines.Line]:
    people = [await read_person(space, user), *await named_people(space, selection)]
    for person in people:
        async for line in _personal(space, person):
            yield line
    digests = {of_user(person.user).decode() for person in people} - {""}
    async for run in all_runs(space):
        if run.user in digests:
            yield lines.Run(
                name_digest=run.name,
                at=moment(run.at),
                agent_id=run.agent,
                user_digest=run.user,
                query_hashes=run.terms,
            )
    async for line in _mentions(space, selection, {person.logbook for person in people}):
        yield line


async def _personal(space: Space, person: Person) -> AsyncIterator[lines.Line]:
    user = person.user
    yield lines.Person(user_id=user, automatic_saving=person.consent, memory_generation=person.generation)
    async for line in _whole(space, person.logbook):
        yield line
    async for id, ledger in queries_of(space, user):
        (verdict,) = ledger.listed()
        outcome, at = "good" if verdict.good else "bad", moment(verdict.at)
        yield lines.AskedFor(
            id=id,
            grader=verdict.grader,
            outcome=outcome,
            weight=verdict.amount / ONE,
            at=at,
            query_hashes=verdict.terms,
        )


async def _mentions(space: Space, selection: Selection, given: set[Scope]) -> AsyncIterator[lines.Line]:
    for row in await named_partitions(space, selection):
        given.add(row.scope)
        yield lines.Partition(name=row.name, used_at=moment(row.used), **row.state.fields())
        async for line in _whole(space, row.scope):
            yield line
    async for records in selection.pages(space):
        for record in records:
            if record.scope not in given and (taken := selection.statements_in(record)):
                yield _line(_with_only(record, taken))
        async for id, warrants in warrants_holding(space, selection.phrases, records):
            for each in warrants:
                yield lines.Mention(id=id, warrant=each.text, grader=each.grader, at=moment(each.at))


async def _whole(space: Space, scope: Scope) -> AsyncIterator[lines.Line]:
    async for records in space.scan(scope):
        for record in records:
            yield _line(record)


def _with_only(record: Stored, statements: list[Statement]) -> Stored:
    """Other people's statements of the same fact are not theirs to see."""
    if len(statements) == len(record.said):
        return record
    first = statements[0]
    times = {name: time for name, time in record.times.items() if name in ("ended", "expires")}
    times |= {"skew": first.skew, "occurred": first.occurred}
    return replace(
        record.showing(statements), at=first.at, times=times, body=record.body | {"text": first.text}
    )


def _line(record: Stored) -> lines.Line:
    """Without its credit, which has what stands for other people's queries."""
    return codec.to_line(Exported(record, OwnCredit(), False, None, Ledger()), follows=False, late=False)
