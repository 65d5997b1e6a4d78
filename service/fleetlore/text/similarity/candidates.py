"""Finding the entry that a text folds into, without comparing it with the whole day.

The index counts, for all entries at once, the words and figures that each shares with the text. Only the
closest few are then put to the real rule. Every cut is made by those counts and by the entries' order, so
the answer depends on the entries held and not on how the index came to hold them.
"""

from array import array
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fleetlore.text.similarity.folding import plain_score
from fleetlore.text.similarity.guard import disagree, figures_differ
from fleetlore.text.similarity.wording import Wording

# A day is searched in full up to this many entries, unless its texts are very long.
_SMALL_DAY = 256
_SMALL_WORK = 20_000_000  # characters of the text times characters of the day
# On a larger day: how many entries are scored, and how many of those that pass go before the guard.
_SCORED = 48
_GUARDED = 4
_CONTAINERS = 512
# On any day: how many entries go before the guard in all.
_MOST_GUARDED = 16
# Long texts get shorter lists, which end after this many characters, though not before the second entry.
_SCORED_CHARACTERS = 200_000
_GUARDED_CHARACTERS = 12_000
# Where a template makes thousands of entries alike, this many are ranked.
_RANKED = 1024
# Other threads wait for each call into numpy, so a long text is counted in parts.
_TERMS_AT_ONCE = 256

Counts = NDArray[np.unsignedinteger]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Admits = Callable[[int], bool]


class DayIndex:
    """The entries of one day, by number."""

    def __init__(self, threshold: float, guard: bool) -> None:
        self._threshold = threshold
        self._guard = guard
        self._entries: dict[int, Wording] = {}
        self._alike: dict[str, list[int]] = {}
        self._characters = 0
        self._table = _Table()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, number: int, text: str) -> None:
        """Hold an entry. Numbers may come in any order."""
        self.remove(number)
        entry = self._entries[number] = Wording(text)
        insort(self._alike.setdefault(entry.plain, []), number)
        self._characters += len(entry.plain)
        self._table.append(number, entry)

    def remove(self, number: int) -> None:
        entry = self._entries.pop(number, None)
        if entry is None:
            return
        self._alike[entry.plain].remove(number)
        if not self._alike[entry.plain]:
            del self._alike[entry.plain]
        self._characters -= len(entry.plain)
        self._table.strike(number)
        if len(self._table) > 2 * len(self._entries):
            self._rebuild()

    def best(self, text: str, admits: Admits | None = None) -> int | None:
        """The entry that `text` matches with the highest score; the lowest number among equals.

        An entry whose number `admits` refuses is no candidate, and takes no other's place on a shortlist.
        """
        later = Wording(text)
        for number in self._alike.get(later.plain, ()):
            if (admits is None or admits(number)) and not (
                self._guard and disagree(self._entries[number], later)
            ):
                return number
        ranked = [number for _, number in sorted(set(self._candidates(later, admits)))]
        if not self._guard:
            return next(iter(ranked), None)
        guarded = self._within(_GUARDED_CHARACTERS, ranked[:_MOST_GUARDED])
        return next((number for number in guarded if not disagree(self._entries[number], later)), None)

    def _candidates(self, later: Wording, admits: Admits | None) -> Iterator[tuple[float, int]]:
        if len(self) <= _SMALL_DAY and len(later.plain) * self._characters <= _SMALL_WORK:
            yield from self._passing(filter(admits, self._entries) if admits else self._entries, later)
            return
        for numbers in self._table.shortlists(later, self._threshold, self._guard, admits):
            passing = self._passing(self._within(_SCORED_CHARACTERS, numbers), later)
            yield from islice(passing, _GUARDED if self._guard else None)

    def _within(self, characters: int, numbers: list[int]) -> Iterator[int]:
        for taken, number in enumerate(numbers):
            characters -= len(self._entries[number].plain)
            if characters < 0 and taken >= 2:
                return
            yield number

    def _passing(self, numbers: Iterable[int], later: Wording) -> Iterator[tuple[float, int]]:
        """The entries that pass the plain rule, as pairs that sort best first."""
        for number in numbers:
            entry = self._entries[number]
            score = plain_score(entry, later, self._threshold)
            if score is not None and not (self._guard and figures_differ(entry, later)):
                yield -score, number

    def _rebuild(self) -> None:
        self._table = _Table()
        for number, entry in self._entries.items():
            self._table.append(number, entry)


class _Table:
    """One row an entry. The order of the rows decides nothing."""

    def __init__(self) -> None:
        self._numbers = array("q")
        self._rows: dict[int, int] = {}
        self._held = bytearray()
        self._lengths = array("i")
        self._words = _Postings()
        self._figures = _Postings()

    def __len__(self) -> int:
        return len(self._numbers)

    def append(self, number: int, entry: Wording) -> None:
        self._rows[number] = len(self)
        self._numbers.append(number)
        self._held.append(True)
        self._lengths.append(len(entry.plain))
        self._words.append(set(entry.words()))
        self._figures.append(entry.figures)

    def strike(self, number: int) -> None:
        self._held[self._rows.pop(number)] = False

    def shortlists(
        self, text: Wording, threshold: float, guard: bool, admits: Admits | None
    ) -> tuple[list[int], list[int]]:
        """The entries likeliest to be similar to the text, and to contain it, each list best first."""
        possible = np.frombuffer(self._held, np.bool_)
        if guard and text.figures:
            possible = possible & self._figures_agree(text)
            if np.count_nonzero(possible) <= _GUARDED:
                return sorted(self._numbers[row] for row in self._admitted(possible, admits)), []
        words = set(text.words())
        shared = self._words.count(words)
        lengths, length = np.frombuffer(self._lengths, np.int32), len(text.plain)

        # One edit spoils a whole word, so the share of words in common can be far below the threshold.
        needed = max(0, int(len(words) * (1 - 4 * (1 - threshold))) - 1)
        shortest = int(length * threshold / (2 - threshold))
        longest = int(length * (2 - threshold) / max(threshold, 0.01)) + 1
        near = self._admitted(
            possible & (shared >= needed) & (lengths >= shortest) & (lengths <= longest), admits
        )
        near = self._cheapest(near, -shared[near].astype(np.int32), _RANKED)
        differing = np.frombuffer(self._words.sizes, np.int32)[near] - 2 * shared[near].astype(np.int32)
        holding = self._admitted(possible & (shared == len(words)) & (lengths >= length), admits)
        return (
            [self._numbers[row] for row in self._cheapest(near, differing, _SCORED).tolist()],
            [self._numbers[row] for row in self._cheapest(holding, lengths[holding], _CONTAINERS).tolist()],
        )

    def _admitted(self, possible: Mask, admits: Admits | None) -> Rows:
        rows = np.flatnonzero(possible)
        if admits is None:
            return rows
        numbers = np.frombuffer(self._numbers, np.int64)[rows].tolist()
        return rows[np.fromiter(map(admits, numbers), np.bool_, len(rows))]

    def _figures_agree(self, text: Wording) -> Mask:
        """The rows that have all the text's figures or no others: the guard refuses the rest."""
        shared = self._figures.count(text.figures)
        agree: Mask = (shared == len(text.figures)) | (shared == np.frombuffer(self._figures.sizes, np.int32))
        return agree

    def _cheapest(self, rows: Rows, costs: NDArray[np.int32], count: int) -> Rows:
        """The first `count` of the rows, in order of cost and then of number."""
        # A cost is below 2**18, which leaves 44 bits for the number.
        ranks = (costs.astype(np.int64) << 44) + np.frombuffer(self._numbers, np.int64)[rows]
        if len(rows) > count:
            kept = np.argpartition(ranks, count)[:count]
            rows, ranks = rows[kept], ranks[kept]
        return rows[np.argsort(ranks)]


class _Postings:
    """The rows in which each term stands."""

    def __init__(self) -> None:
        self.sizes = array("i")
        self._rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._columns: dict[str, tuple[bytearray, int]] = {}

    def append(self, terms: Collection[str]) -> None:
        row, rows = len(self.sizes), self._rows
        self.sizes.append(len(terms))
        for term in terms:
            rows[term].append(row)

    def count(self, terms: Collection[str]) -> Counts:
        """How many of the terms each row has."""
        height = len(self.sizes)
        counts: Counts = np.zeros(height, np.min_scalar_type(len(terms)))
        rare = []
        for term in terms:
            rows = self._rows.get(term)
            if rows is None:
                continue
            if len(rows) > 64 + height // 32:
                counts += self._column(term, rows)
            else:
                rare.append(rows)
        for start in range(0, len(rare), _TERMS_AT_ONCE):
            found = np.frombuffer(b"".join(rare[start : start + _TERMS_AT_ONCE]), np.int32)
            np.add.at(counts, found, counts.dtype.type(1))
        return counts

    def _column(self, term: str, rows: "array[int]") -> NDArray[np.uint8]:
        """A common term as one byte a row, which adds up far faster than its list. Kept, and caught up."""
        column, done = self._columns.get(term) or (bytearray(), 0)
        if len(column) < len(self.sizes):
            column.extend(bytes(len(self.sizes) - len(column)))
            for row in rows[done:]:
                column[row] = 1
            self._columns[term] = column, len(rows)
        return np.frombuffer(column, np.uint8)
