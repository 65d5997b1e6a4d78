"""Ties a read to its run: names the run, applies the holdout, and records what the run was shown."""

from collections.abc import Sequence
from contextlib import suppress

from fleetlore.contract.arguments import MemoryUse
from fleetlore.errors import Forbidden, OutOfMemory
from fleetlore.memory.call import Call
from fleetlore.memory.runs.counts import COUNTS
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.rank import query_fingerprint
from fleetlore.search.rank.outcomes import Outcomes
from fleetlore.store.records import View, digest
from fleetlore.store.runs import Run, draw
from fleetlore.store.scripts import script


@script
def note(line: str) -> int | None:
    """Records a read in its run. Gives 1 if the read began the run."""


def key_of(name: int | str) -> str:
    """A run holds this twice, so it is short. Its 60 bits still tell millions of runs apart."""
    return digest(f"run {name}")[:10].decode()


def run_of(call: Call, named: int | str | None) -> str | None:
    if (name := call.caller.run if named is None else named) is None:
        return None
    if call.caller.grant and call.caller.grant.role == "reader":
        raise Forbidden("run: a named read is noted, which needs the agent role. Leave run out.")
    return key_of(name)


def enter(searcher: Searcher, run: str | None) -> Searcher:
    searcher.run = run
    if run and draw(run, "holdout") < searcher.policy.holdout:
        # With the facts out of sight, their effects would be put down to the rules that were shown with them.
        searcher.is_held_out, searcher.has_outcomes = True, False
        searcher.scopes = [
            s for s in searcher.scopes if s.id.kind in ("checkpoint", "partition") or s.id.team
        ]
    return searcher


async def note_run(
    call: Call,
    searcher: Searcher,
    agent: str | None,
    query: str,
    memory_use: MemoryUse,
    views: Sequence[View],
    outcomes: Outcomes | None,
    on_trial: Sequence[str] | None = None,
) -> None:
    """Records what a run was shown. `on_trial` lists the rules left out, or is None without a trial."""
    if not searcher.run:
        return
    terms, user, known = b"", b"", outcomes or Outcomes()
    if query.strip() and memory_use != "read_only":
        terms = b"".join(query_fingerprint.of_words(query, searcher.analyses[0]) + known.landmarks)
        user = query_fingerprint.of_user(call.caller.user(searcher.sieve.filters.user_id))
    marks = "h" if searcher.is_held_out else "t" * (on_trial is not None)
    shown = [view.record.id + searcher.layers[view.space].suffix for view in views]
    head = searcher.run, 0, agent, user.decode(), terms.decode()
    run = Run(*head, shown, [*(on_trial or ())], marks, known.expected, known.predicted(shown), [])
    with suppress(OutOfMemory):  # a full Redis must still answer reads
        if await call.space.run(note(run.packed()), durable=True):
            COUNTS.add_run(searcher.is_held_out)
