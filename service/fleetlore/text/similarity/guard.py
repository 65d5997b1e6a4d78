"""The merge guard: whether two texts that look alike say different things.

Words are first brought to one spelling. What still differs is harmless if it is filler, detail on one side
only, or a phrase that moved. Anything else is a disagreement: a wrong merge costs more than a missed one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile

from fleetlore.text.similarity import alignment
from fleetlore.text.similarity import guard_words as known
from fleetlore.text.similarity.spelling import Spelling
from fleetlore.text.similarity.synonyms import GROUPS
from fleetlore.text.similarity.wording import UNSPACED, Wording, split_words

# Texts with more differing words than this are not compared word by word; they stay apart.
_MOST_CHANGES = 200
# Nor are those where more pairs of words than this would have to be tried as spellings of each other.
_MOST_PAIRS = 900
# Around a contained text: how many words away a denial counts, and how many of its places are tried.
_NEAR = 5
_FAR = 30
_PLACES = 20
_CONTEXT_CHARACTERS = 2000

_SLIGHT = known.FILLERS | known.LINKS
_DECISIVE = known.REVERSALS | known.SIGNS
_VERDICTS = known.REVERSALS - known.FORWARD_DENIALS
_CLAUSE_END = re.compile(r"[,;:.!?]\s|\s[-–|]\s|[\n()\[\]—。，；：！？（）]")
_DIGIT = re.compile(r"\d")
_LISTED = sorted(_SLIGHT | _DECISIVE | known.CONNECTIVES | known.FALSE_FRIENDS | set().union(*GROUPS))
_UNSPACED_WORD = re.compile(
    "|".join(" ".join(word) for word in reversed(_LISTED) if re.fullmatch(f"[{UNSPACED}]{{2,}}", word))
)


class _Unaligned:
    """The words of one text, by position, that lie outside its longest common subsequence with another."""

    def __init__(self, words: dict[int, str]) -> None:
        self.words = words
        self.counts = Counter(words.values())

    def surplus(self, other: "_Unaligned") -> set[str]:
        """The words that did not merely move."""
        return {word for word, count in self.counts.items() if count > other.counts.get(word, 0)}

    def gaps(self) -> dict[int, set[str]]:
        """The words, grouped by how many aligned words come before them."""
        gaps = defaultdict(set)
        for skipped, (at, word) in enumerate(self.words.items()):
            gaps[at - skipped].add(word)
        return gaps


def disagree(one: Wording, other: Wording) -> bool:
    """Whether a number, sign, identifier or content word is changed or swapped, or a claim is denied."""
    if figures_differ(one, other) or _cases_differ(one, other):
        return True
    if one.plain == other.plain:
        return False
    spelling = Spelling(one.text, other.text)
    if one.contains(other):
        return _context_changes(one, other, spelling)
    if other.contains(one):
        return _context_changes(other, one, spelling)
    return _edits_change(_read(one.spaced), _read(other.spaced), spelling)


def figures_differ(one: Wording, other: Wording) -> bool:
    """Whether each has a figure that the other lacks. The day's index relies on this rule."""
    return len({*one.figures, *other.figures}) > max(len(one.figures), len(other.figures))


def _cases_differ(one: Wording, other: Wording) -> bool:
    """Whether an option, a path or a unit is written in another case: -d and -D, MB and Mb."""
    if one.text == other.text:
        return False
    old, new = one.cased(), other.cased()
    return not {word.lower() for word in old - new}.isdisjoint(word.lower() for word in new - old)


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
    marked = _mark_clauses(whole.text)
    needle, words = f" {part.spaced} ", part.words()
    for start in islice(_occurrences(needle, marked.replace("\n", " ")), _PLACES):
        end = start + len(needle) - 1
        before = _read(marked[max(0, start - _CONTEXT_CHARACTERS) : start + 1].rpartition("\n")[2])[::-1]
        after = _read(marked[end : end + _CONTEXT_CHARACTERS].partition("\n")[0])
        altered = (
            _reaches(known.NEGATIONS, before[:_FAR])
            or _reaches(known.REVERSALS, before[:_NEAR])
            or _reaches(_VERDICTS, after[:_NEAR])
            or any(map(spelling.may_deny, before[:_NEAR] + after[:_NEAR]))
            or (before and (before[0] in known.SIGNS or _belong_together(before[0], words[0], spelling)))
            or (after and (after[0] == "%" or _belong_together(words[-1], after[0], spelling)))
        )
        if not altered:
            return False
    return True


def _mark_clauses(text: str) -> str:
    """The words of a text between spaces, with a line break in place of the space between two clauses."""
    clauses = [words for words in map(split_words, _CLAUSE_END.split(text)) if words]
    # A bare verdict, as in "nightly backup: failed", is about its neighbours.
    bare = [len(words) < 3 and not _VERDICTS.isdisjoint(_read(" ".join(words))) for words in clauses]
    ends = [" " if this or following else "\n" for this, following in pairwise([*bare, True])]
    return " " + "".join(" ".join(words) + end for words, end in zip(clauses, ends, strict=True))


def _occurrences(needle: str, text: str) -> Iterator[int]:
    start = text.find(needle)
    while start >= 0:
        yield start
        start = text.find(needle, start + 1)


def _reaches(wanted: frozenset[str], words: list[str]) -> bool:
    return not wanted.isdisjoint(takewhile(lambda word: word not in known.CONNECTIVES, words))


def _edits_change(one: list[str], other: list[str], spelling: Spelling) -> bool:
    old, new = _unaligned(one, other)
    if max(len(old.words), len(new.words)) > _MOST_CHANGES:
        return True
    joined = _join_split_words(one, other), _join_split_words(other, one)
    if joined != (one, other):
        one, other = joined
        old, new = _unaligned(one, other)
    lost = [word for word in old.counts if word not in new.counts]
    gained = [word for word in new.counts if word not in old.counts]
    if len(lost) * len(gained) > _MOST_PAIRS:
        return True
    spellings = {word: twin for word in gained if (twin := _twin(word, lost, spelling))}
    twins = {at: spellings[word] for at, word in new.words.items() if word in spellings}
    if twins:
        other = [twins.get(at, word) for at, word in enumerate(other)]
        old, new = _unaligned(one, other)
    removed, added = old.surplus(new), new.surplus(old)
    return (
        _replaced(removed, added, spelling)
        or not _DECISIVE.isdisjoint([*old.counts, *new.counts])
        or any(map(spelling.may_deny, removed | added))
        or _content_takes_a_place(old, new, removed, added)
        or _extends_a_name(one, old, removed, spelling)
        or _extends_a_name(other, new, added, spelling)
        or _swapped(one, other, spelling)
    )


def _twin(word: str, lost: list[str], spelling: Spelling) -> str | None:
    """The word of the first text that this word of the second is another spelling of."""
    return next((twin for twin in lost if spelling.same_word(twin, word)), None)


def _unaligned(one: list[str], other: list[str]) -> tuple[_Unaligned, _Unaligned]:
    deleted, inserted = alignment.unaligned(one, other)
    return _Unaligned({at: one[at] for at in deleted}), _Unaligned({at: other[at] for at in inserted})


def _join_split_words(words: list[str], other: list[str]) -> list[str]:
    """Write "log in" and "30 s" as one word where the other text does."""
    letters = "".join(words)
    wanted = {word for word in set(other).difference(words) if word in letters}
    if not wanted:
        return words
    joined = words[:1]
    for word in words[1:]:
        if joined[-1] + word in wanted and not (joined[-1][-1].isdigit() and word[0].isdigit()):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _replaced(removed: set[str], added: set[str], spelling: Spelling) -> bool:
    """Whether each text has a content word that the other lacks, or the two hold a pair of opposites."""
    if not (removed and added):
        return False
    if all(words - _SLIGHT or words & spelling.acronyms for words in (removed, added)):
        return True
    return any((removed & a and added & b) or (removed & b and added & a) for a, b in known.CONTRASTS)


def _content_takes_a_place(old: _Unaligned, new: _Unaligned, removed: set[str], added: set[str]) -> bool:
    """Whether a content word stands just where a slight one stood: "is running", "stopped running"."""
    before, after = old.gaps(), new.gaps()
    for gap in before.keys() & after.keys():
        lost, gained = (before[gap] & removed) - known.DETERMINERS, (after[gap] & added) - known.DETERMINERS
        if lost and gained and (lost | gained) - _SLIGHT:
            return True
    return False


def _extends_a_name(words: list[str], unaligned: _Unaligned, extra: set[str], spelling: Spelling) -> bool:
    """Whether an extra word is attached to a shared one: `api` against `api-v2`, 30 against 30 000."""
    inserted = {at for at, word in unaligned.words.items() if word in extra}
    edges = {edge for at in inserted for edge in (at - 1, at) if 0 <= edge < len(words) - 1}
    return any(
        (at in inserted) != (at + 1 in inserted) and _belong_together(words[at], words[at + 1], spelling)
        for at in edges
    )


def _swapped(one: list[str], other: list[str], spelling: Spelling) -> bool:
    """Whether words changed places with each other. A phrase that only moved keeps its own order."""
    # In "copied A to B", the A is no article.
    idle = known.FILLERS - {"a"} if "b" in one else known.FILLERS
    one, other = ([word for word in words if word not in idle] for words in (one, other))
    old, new = _unaligned(one, other)
    moved = old.counts.keys() & new.counts.keys()
    if not moved:
        return False
    if any(left in moved and (right, left) in spelling.joints for left, right in spelling.joints):
        return True
    numbers = set(filter(_is_number, set(one) & set(other)))
    return _only(one, numbers) != _only(other, numbers) or _only(old.counts, moved) != _only(
        new.counts, moved
    )


def _only(words: Iterable[str], wanted: set[str]) -> list[str]:
    return [word for word in words if word in wanted]
