"""The merge guard: whether two texts that look alike say different things.

Words are first brought to one spelling. What still differs is harmless if it is filler, detail on one side
only, or a phrase that moved. Anything else is a disagreement: a wrong merge costs more than a missed one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from rapidfuzz.distance import LCSseq

from fleetlore.text import guard_words as known
from fleetlore.text.spelling import Spelling
from fleetlore.text.wording import UNSPACED, Wording, split_words

# Texts with more differing words than this are not compared word by word; they stay apart.
_MOST_CHANGES = 200
# How many words away a negation is looked for, and in how many places a contained text is.
_REACH = 30
_PLACES = 20

_SLIGHT = known.FILLERS | known.LINKS
_DECISIVE = known.REVERSALS | known.SIGNS
_CLAUSE_END = re.compile(r"[,;:.!?]\s|\s[-–|]\s|[\n()\[\]—。，；：！？（）]")
_DIGIT = re.compile(r"\d")
_LISTED = sorted(_SLIGHT | _DECISIVE | known.CONNECTIVES | known.FALSE_FRIENDS | set(known.SAME_AS))
_UNSPACED_WORD = re.compile(
    "|".join(" ".join(word) for word in reversed(_LISTED) if re.fullmatch(f"[{UNSPACED}]{{2,}}", word))
)


def disagree(one: Wording, other: Wording) -> bool:
    """Whether a number, sign, identifier or content word is changed or swapped, or a claim is denied."""
    if one.plain == other.plain:
        return False
    # Each has a figure that the other lacks. The day's index relies on this rule.
    if len({*one.figures, *other.figures}) > max(len(one.figures), len(other.figures)):
        return True
    spelling = Spelling(one.text, other.text)
    if one.contains(other):
        return _context_changes(one, other, spelling)
    if other.contains(one):
        return _context_changes(other, one, spelling)
    return _edits_change(_read(one.spaced), _read(other.spaced), spelling)


def _read(spaced: str) -> list[str]:
    """The words, with contractions written out and the characters of listed Chinese words joined."""
    if not spaced.isascii():
        spaced = _UNSPACED_WORD.sub(lambda found: found[0].replace(" ", ""), spaced)
    words = spaced.split()
    if known.CONTRACTIONS.keys().isdisjoint(words):
        return words
    return [part for word in words for part in known.CONTRACTIONS.get(word, (word,))]


def _is_number(word: str) -> bool:
    return word in known.NUMERALS or _DIGIT.search(word) is not None


def _belong_together(left: str, right: str, spelling: Spelling) -> bool:
    """Whether two neighbours are one number or one name, so that either alone is another."""
    return (_is_number(left) and _is_number(right)) or (left, right) in spelling.joints


def _context_changes(whole: Wording, part: Wording, spelling: Spelling) -> bool:
    """Whether, wherever `part` stands in `whole`, the rest of its clause denies or alters it."""
    clauses = (" ".join(split_words(clause)) for clause in _CLAUSE_END.split(whole.text))
    # Two spaces mark the end of a clause. Each gap is one character wide in `flat`, so offsets agree.
    marked = " " + "\n".join(filter(None, clauses)) + " "
    flat, needle, words = marked.replace("\n", " "), f" {part.spaced} ", part.words()
    for start in islice(_occurrences(needle, flat), _PLACES):
        before = _read(marked[: start + 1].rpartition("\n")[2])[-_REACH:]
        after = _read(marked[start + len(needle) - 1 :].partition("\n")[0])[:_REACH]
        if not (
            not known.REVERSALS.isdisjoint(_in_reach(reversed(before)))
            or not (known.REVERSALS - known.FORWARD_DENIALS).isdisjoint(_in_reach(after))
            or (before and (before[-1] in known.SIGNS or _belong_together(before[-1], words[0], spelling)))
            or (after and _belong_together(words[-1], after[0], spelling))
        ):
            return False
    return True


def _occurrences(needle: str, text: str) -> Iterator[int]:
    start = text.find(needle)
    while start >= 0:
        yield start
        start = text.find(needle, start + 1)


def _in_reach(words: Iterable[str]) -> Iterator[str]:
    return takewhile(lambda word: word not in known.CONNECTIVES, words)


def _edits_change(one: list[str], other: list[str], spelling: Spelling) -> bool:
    if LCSseq.distance(one, other, score_cutoff=_MOST_CHANGES) > _MOST_CHANGES:
        return True
    one, other = _join_split_words(one, other), _join_split_words(other, one)
    gone, new = _unaligned(one, other)
    lost, gained = [one[at] for at in gone], [other[at] for at in new]
    respelled = False
    for at in new:
        twin = None if other[at] in lost else _twin(other[at], lost, gained, spelling)
        if twin:
            other[at], respelled = twin, True
    if respelled:
        gone, new = _unaligned(one, other)
    lost, gained = [one[at] for at in gone], [other[at] for at in new]
    removed, added = set(Counter(lost) - Counter(gained)), set(Counter(gained) - Counter(lost))
    return (
        bool(removed - _SLIGHT and added - _SLIGHT)
        or not _DECISIVE.isdisjoint(lost + gained)
        or _contrast(removed, added)
        or _extends_a_name(one, gone, removed, spelling)
        or _extends_a_name(other, new, added, spelling)
        or _swapped(one, other)
    )


def _twin(word: str, lost: list[str], gained: list[str], spelling: Spelling) -> str | None:
    return next((old for old in lost if old not in gained and spelling.same_word(old, word)), None)


def _unaligned(one: list[str], other: list[str]) -> tuple[list[int], list[int]]:
    """The places in each list of the words outside their longest common subsequence."""
    edits = LCSseq.editops(one, other).as_list()
    return [at for op, at, _ in edits if op == "delete"], [at for op, _, at in edits if op == "insert"]


def _join_split_words(words: list[str], other: list[str]) -> list[str]:
    """Write "log in" and "30 s" as one word where the other text does."""
    wanted = set(other).difference(words)
    joined = words[:1]
    for word in words[1:]:
        if joined[-1] + word in wanted and not (joined[-1][-1].isdigit() and word[0].isdigit()):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _contrast(removed: set[str], added: set[str]) -> bool:
    return any((removed & a and added & b) or (removed & b and added & a) for a, b in known.CONTRASTS)


def _extends_a_name(words: list[str], places: list[int], extra: set[str], spelling: Spelling) -> bool:
    """Whether an extra word is attached to a shared one: `api` against `api-v2`, 30 against 30 000."""
    inserted = {at for at in places if words[at] in extra}
    edges = {edge for at in inserted for edge in (at - 1, at) if 0 <= edge < len(words) - 1}
    return any(
        (at in inserted) != (at + 1 in inserted) and _belong_together(words[at], words[at + 1], spelling)
        for at in edges
    )


def _swapped(one: list[str], other: list[str]) -> bool:
    """Whether words changed places with each other. A phrase that only moved keeps its own order."""
    one, other = ([word for word in words if word not in known.FILLERS] for words in (one, other))
    gone, new = _unaligned(one, other)
    lost, gained = [one[at] for at in gone], [other[at] for at in new]
    moved = set(lost) & set(gained)
    if not moved:
        return False
    shared = set(one) & set(other)
    numbers = [[word for word in words if word in shared and _is_number(word)] for words in (one, other)]
    return numbers[0] != numbers[1] or _in_order(lost, moved) != _in_order(gained, moved)


def _in_order(words: list[str], wanted: set[str]) -> list[str]:
    return list(dict.fromkeys(word for word in words if word in wanted))
