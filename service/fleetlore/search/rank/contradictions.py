"""Puts a fact that states a change, or gives another number, before the one that it outdates."""

from collections.abc import Collection, Iterator

from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.top_k import Match
from fleetlore.store.records import Stored, View
from fleetlore.store.scopes import EARLIER, FACTS
from fleetlore.text.claims import Claim, claim_in, may_replace, replaces

# The later fact's lead. It is small, so that one verdict decides otherwise.
_LEAD = 1.05
_RUNNERS_UP = 20


class Rivalry:
    """The facts among one query's matches, by their subjects."""

    def __init__(self) -> None:
        self._claims: dict[tuple[str, str], Claim | None] = {}
        self._has_rivals = False

    def expect_rivals(self, candidates: Candidates) -> None:
        """Prefetches facts that may outdate a hit. They are often wordier, so they rank just too low."""
        places, _ = candidates.changers(_RUNNERS_UP)
        candidates.searcher.expect(candidates.reader.records_at(places))
        self._has_rivals = bool(len(places))

    async def draw_rivals(self, candidates: Candidates) -> None:
        """Adds the facts that may outdate a hit: those with the query's words for the hit's subject."""
        if not self._has_rivals or not len((found := candidates.changers(_RUNNERS_UP))[0]):
            return
        subjects, (places, scores) = set(), found
        for match, claim in self._claims_of(candidates.best(candidates.size)):
            asked = claim.subject.intersection(match.terms)
            if claim.subject and 2 * len(asked) >= len(claim.subject):
                subjects.add(asked)
        terms = enumerate(candidates.terms_at(places.tolist()) if subjects else ())
        rivals = [i for i, has in terms if any(subject.issubset(has) for subject in subjects)]
        await candidates.draw_all(places[rivals], scores[rivals])

    def prefer_later(self, matches: list[Match], of_named_time: Collection[tuple[str, str]]) -> None:
        """The fact that held at a time which the query names keeps its place."""
        cued = self._claims_of([match for match in matches if may_replace(match.view.record.text)])
        if not any(claim.may_replace for _, claim in cued):
            return
        rivals = sorted(self._claims_of(matches), key=lambda rival: _said_at(rival[0].view.record))
        for position, (later, claim) in enumerate(rivals):
            for earlier, older_claim in rivals[:position] if claim.may_replace else ():
                new, old = later.view, earlier.view
                if replaces(claim, older_claim) and _may_be_one_thing(new, old):
                    later.replaces = old.record.id
                    if new.identity in of_named_time or old.identity not in of_named_time:
                        later.relevance = max(later.relevance, earlier.relevance * _LEAD)

    def _claims_of(self, matches: list[Match]) -> Iterator[tuple[Match, Claim]]:
        for match in matches:
            record, identity = match.view.record, match.view.identity
            if identity not in self._claims:
                self._claims[identity] = claim_in(record.text) if record.scope in (FACTS, EARLIER) else None
            if claim := self._claims[identity]:
                yield match, claim


def _said_at(record: Stored) -> tuple[int, int]:
    return record.times.get("restated", record.occurred), record.at


def _may_be_one_thing(new: View, old: View) -> bool:
    """Spaces and labels tell apart what the words do not, such as two customers' terms."""
    one, other = new.record, old.record
    if new.space != old.space or len({one.body.get("key"), other.body.get("key")} - {None}) > 1:
        return False
    if any(other.metadata.get(name, value) != value for name, value in one.metadata.items()):
        return False
    tags, others = set(one.tags), set(other.tags)
    return tags <= others or others <= tags
