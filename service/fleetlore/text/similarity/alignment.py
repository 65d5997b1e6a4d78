"""Comparing long texts piece by piece.

A comparison costs the product of the two lengths, and holds the interpreter until it is done. So long texts
are first cut at places that they share. A poor cut can only make them seem further apart.
"""

from collections.abc import Iterator

from rapidfuzz.distance import Indel, LCSseq

_PIECE = 4096
# A cut is made where this many characters agree. So many places are tried.
_ANCHOR = 12
_TRIES = 16


def distance(one: str, other: str, most: int) -> int | None:
    """How many insertions and deletions make one text the other, or None if more than `most`."""
    if abs(len(one) - len(other)) > most:
        return None
    edits = 0
    for left, right in _pieces(one, other):
        edits += Indel.distance(left, right, score_cutoff=most - edits)
        if edits > most:
            return None
    return edits


def unaligned(one: list[str], other: list[str]) -> tuple[list[int], list[int]]:
    """The positions, in each list of words, that lie outside their common subsequence."""
    letters = {word: chr(code) for code, word in enumerate(dict.fromkeys(one + other))}
    deleted, inserted = [], []
    here = there = 0
    for left, right in _pieces(*("".join(map(letters.__getitem__, words)) for words in (one, other))):
        for edit in LCSseq.editops(left, right):
            if edit.tag == "delete":
                deleted.append(here + edit.src_pos)
            else:
                inserted.append(there + edit.dest_pos)
        here, there = here + len(left), there + len(right)
    return deleted, inserted


def _pieces(one: str, other: str) -> Iterator[tuple[str, str]]:
    if len(one) * len(other) <= _PIECE**2:
        yield one, other
        return
    here, there = _cut(one, other)
    yield from _pieces(one[:here], other[:there])
    yield from _pieces(one[here:], other[there:])


def _cut(one: str, other: str) -> tuple[int, int]:
    """A place near the middle of the first text, and the nearest like it in the second."""
    middle, shift = len(one) // 2, (len(other) - len(one)) // 2
    reach = abs(shift) + len(one) // 8
    cuts = []
    for here in range(middle, min(middle + _TRIES * _ANCHOR, len(one) - _ANCHOR), _ANCHOR):
        anchor, expected = one[here : here + _ANCHOR], max(0, here + shift)
        after = other.find(anchor, expected, expected + reach)
        before = other.rfind(anchor, max(0, expected - reach), expected + _ANCHOR)
        cuts += [(here, there) for there in (after, before) if there >= 0]
    # An anchor may stand in many places. The right one is that whose surroundings agree too.
    return min(
        cuts,
        key=lambda cut: (
            Indel.distance(_around(one, cut[0]), _around(other, cut[1])),
            abs(cut[1] - cut[0] - shift),
        ),
        default=(middle, len(other) // 2),
    )


def _around(text: str, at: int) -> str:
    return text[max(0, at - 128) : at + 128]
