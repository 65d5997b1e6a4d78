"""Cuts a long text down to the passages that a query matched."""

import re
from collections import Counter
from collections.abc import Collection

from fleetlore.text.terms import analyzer

GAP = "…"
_SEAM = len(GAP) + 2
_LONGEST_PIECE = 240
_PASSAGES = 3
_SHORTEST_STEM = 4


def sought(query: str) -> set[str]:
    """The terms to look for."""
    return set(analyzer.query_terms(query))


def held(text: str, terms: Collection[str]) -> set[str]:
    """Those of `terms` that a text has. A stem of any language is taken to begin its word."""
    own = set(analyzer.terms(text)) if terms else set()
    starts = {word[:end] for word in own for end in range(_SHORTEST_STEM, min(len(word), 20))}
    return {term for term in own | starts if term in terms}


def excerpt(text: str, terms: Collection[str], limit: int) -> str:
    """At most `limit` characters: the best matches, the text's opening, and what surrounds the matches."""
    return text if len(text) <= limit else _Pieces(text, terms, limit).fitted()


class _Pieces:
    """A text in sentences. One that would take much of the limit is split between words."""

    def __init__(self, text: str, terms: Collection[str], limit: int) -> None:
        most = max(1, min(_LONGEST_PIECE, limit * 2 // 3 - 2 * _SEAM))
        some = rf".{{1,{most}}}"
        self._pieces: list[str] = re.findall(rf"(?s){some}?(?:[.!?]\s|[。！？\n]|\Z)|{some}\s|{some}", text)
        self._held = [held(piece, terms) for piece in self._pieces]
        self._room = limit - _SEAM
        self._chosen: set[int] = set()

    def fitted(self) -> str:
        matches = [place for place in self._best() if self._take(place)]
        self._take(0)
        fronts = [(place, step) for place in matches or [0] for step in (1, -1)]
        while fronts:
            fronts = [(place + step, step) for place, step in fronts if self._take(place + step)]
        runs: list[str] = [] if 0 in self._chosen else [""]
        for place in sorted(self._chosen):
            runs.append((runs.pop() if place - 1 in self._chosen else "") + self._pieces[place])
        runs += [""] * (len(self._pieces) - 1 not in self._chosen)
        return f" {GAP} ".join(run.strip() for run in runs).strip()

    def _best(self) -> list[int]:
        """The pieces that add most of the terms, each term weighing less the more pieces have it."""
        counts = Counter(term for terms in self._held for term in terms)
        weights = {term: count**-0.5 for term, count in counts.items()}
        best: list[int] = []
        while weights and len(best) < _PASSAGES:
            gains = [sum(weights.get(term, 0) for term in sorted(terms)) for terms in self._held]
            best.append(gains.index(max(gains)))
            weights = {term: weight for term, weight in weights.items() if term not in self._held[best[-1]]}
        return best

    def _take(self, place: int) -> bool:
        if place in self._chosen or not 0 <= place < len(self._pieces):
            return False
        touches = (place - 1 in self._chosen) + (place + 1 in self._chosen)
        cost = len(self._pieces[place]) + _SEAM * (1 - touches)
        if cost > self._room:
            return False
        self._room -= cost
        self._chosen.add(place)
        return True
