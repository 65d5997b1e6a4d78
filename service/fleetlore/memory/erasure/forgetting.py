"""Erasures too large for one script, which search the whole space or many ids a page at a time."""

from functools import partial

from fleetlore.contract.caller import Caller
from fleetlore.memory.call import Call, Once
from fleetlore.memory.erasure import scripts
from fleetlore.memory.erasure.copies import copies_of, images_without
from fleetlore.memory.erasure.scripts import SearchState, Target
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.warrants import forget_warrants
from fleetlore.memory.journal import scripts as journal
from fleetlore.memory.journal.merging import freed
from fleetlore.memory.reading.lookup import locate
from fleetlore.store.records import Stored, new_id
from fleetlore.store.space import END, Space, cursor_at

_ERASURES_A_STEP = 64
_FREED_AT_MOST = 32
_MOVED = "#"  # after the walk, a cursor is this and a position in the list of what has moved
_REVISED_CHARACTERS_A_STEP = 8192  # a fact that loses a statement is indexed again


async def forget_some(space: Space, receipt: str) -> bool:
    """Takes a search one step further. Says whether it has more to do."""
    if not (state := await space.run(scripts.forget_step(receipt))):
        return False
    if state.entry:
        await _empty_some(space, receipt, state.entry)
        page = scripts.Page(END, END, [Target(state.entry)])
    else:
        page = await _next_page(space, receipt, state)
    return bool(await space.run(scripts.forget_step(receipt, page)))


async def _next_page(space: Space, receipt: str, state: SearchState) -> scripts.Page:
    selection, targets, room = Selection.load(state.search), list[Target](), _REVISED_CHARACTERS_A_STEP
    found, following, is_last = await _read_page(space, selection, state.cursor)
    had_warrants = await forget_warrants(space, receipt, selection.phrases, [record for _, record in found])
    planned, taken_of = set[str](), partial(selection.statements_in, before=state.before, queued=state.queued)
    for cursor, record in found:
        if len(targets) >= _ERASURES_A_STEP or room <= 0:
            return scripts.Page(state.cursor, cursor, targets)
        if record.id not in planned and (target := selection.target(record, taken := taken_of(record))):
            targets.append(target)
            if target.revision:
                trimmed = await images_without(space, record, taken, taken_of)
                targets += trimmed
                planned |= {each.id for each in trimmed}
                room -= len(record.text) + len(target.revision.statements) * 8 * (1 + len(trimmed))
            elif selection.tag and record.scope.kind == "learning":  # its copies may not have had the tag
                targets += [Target(copy.id, whole=True) for copy in await copies_of(space, [record])]
    # A target may move before the script reaches it, so the list of moves must be read once more.
    may_grow = selection.ids is None and (targets or had_warrants)
    return scripts.Page(state.cursor, END if is_last and not may_grow else following, targets)


async def _read_page(
    space: Space, selection: Selection, cursor: str
) -> tuple[list[tuple[str, Stored]], str, bool]:
    """Gives records with a cursor for each, the cursor after them, and whether this is the last page."""
    if selection.ids is None and not cursor.startswith(_MOVED):
        records, following = await space.walk(cursor, selection.reach)
        return [(cursor_at(each), each) for each in records], _MOVED if following == END else following, False
    first, mark = int(cursor.removeprefix(_MOVED) or 0), _MOVED * (selection.ids is None)
    if selection.ids is None:
        ids = await space.run(scripts.moved(first, _ERASURES_A_STEP))
    else:
        ids = selection.ids[first : first + _ERASURES_A_STEP]
    located = enumerate(await locate(space, ids, selection.reach), first)
    found = [(f"{mark}{i}", each.named) for i, each in located if each]
    # A missing record may have moved again under another id, which a later page would hold.
    return found, f"{mark}{first + len(ids)}", len(found) == len(ids) < _ERASURES_A_STEP


async def _empty_some(space: Space, receipt: str, entry_id: str) -> None:
    """Frees the contributions of an entry whose own text must go. If they are many, one takes its place."""
    members, (entry,) = await space.run(journal.seal(entry_id)), await locate(space, [entry_id])
    is_large = entry and entry.view.merged and entry.view.merged.contributions > _FREED_AT_MOST
    if heir := next((m for m in members if entry and is_large and m.text == entry.named.text), None):
        await space.run(scripts.hand_over(receipt, entry_id, freed(heir)))
    elif members:
        await Call(space, Caller(), Once(new_id())).write(journal.unmerge([*map(freed, members)], True))
