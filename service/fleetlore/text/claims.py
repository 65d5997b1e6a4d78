"""Reads a short English fact as a claim about a subject, and tells when a later one replaces it.

It does only where its words state a change, or give another number for the same thing.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fleetlore.text.claim_words import BEING, CHANGES, ENDINGS, FILLER, MOVES, NUMBERS, STATES, UNITS
from fleetlore.text.terms import analyzer

_LONGEST_TEXT, _LONGEST_CLAUSE, _LONGEST_SUBJECT, _LONGEST_SETTING = 400, 24, 8, 5

_SURE_VERBS = BEING | CHANGES | ENDINGS
_PREFACE = re.compile(
    r"(?:update|correction|(note|fyi)|as of [^,:]+|since [^,:]+|from now on)[,:] ", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.!?] |;")
_ASIDE = re.compile(
    r" (?:after|because|since|due to|as of|instead of|rather than) .*|, (?:as|not|up|down) .*"
    r"| from .{1,40}?(?= to )|(?<= replaced) .{1,40}? with\b"
)
_FORMER = re.compile(
    r" (?:from|replaced|instead of) (.{1,40}?)(?: (?:to|with|for|after|because) |[,;]|\.? *$)"
)
_NEWS = re.compile(r" (?:now|no longer|any ?more|instead)\b")
# Two facts that begin with "It is" or "That sounds" need not be about one thing.
_VAGUE = re.compile(r"\b(?:[Ii]t|[Tt]hat|[Tt]here|[Ww]hat|[Tt]hey|[Yy]our?)\b|\b[Tt]his$")
_ADDITION = re.compile(r"\b(?:also|too|as well|another)\b")
_NEGATION = re.compile(r"\b(?:not|no longer|never)\b|n['’]t\b", re.IGNORECASE)
_SCOPE = re.compile(r"\b(?:for|when|if|during|unless)\b.*")
_PREPOSITION = re.compile(r"\b(at|in|on|to|by|with|from|under|every)\b")
_NAME = re.compile(r"[A-Z0-9]\S*|\S*[0-9_/@]\S*|\w+\.\w\S*")
_FIGURE = re.compile(r"\bv?[0-9]")
_CUES = frozenset(
    " ".join([*CHANGES, *ENDINGS, NUMBERS, "new now longer anymore more instead"]).encode().split()
)
# Letters become small ones, digits become zeros, and all else becomes a space.
_AS_WORDS = bytes(
    ord(each.lower() if each.isalpha() else "0" if each.isdigit() else " ") for each in map(chr, range(128))
).ljust(256)
_IGNORED = frozenset(analyzer.terms(" ".join([FILLER, *CHANGES])))
_NUMBERS, _UNITS, _STATES = (frozenset(analyzer.terms(some)) for some in (NUMBERS, UNITS, " ".join(STATES)))


class Predicate(NamedTuple):
    verb: str  # "be", "change", "move", "end", or the verb's stem
    preposition: str  # that which leads to the value
    phrases: list[list[str]]  # the value's terms, between its prepositions
    names: frozenset[str]  # those of them that are names
    scope: frozenset[str]  # whom or what it holds for
    former: frozenset[str]  # the value that it says it takes the place of
    is_denied: bool

    def sort_of(self, term: str) -> str:
        return "number" if _is_number(term) else "name" if term in self.names else "word"


@dataclass
class Claim:
    text: str
    words: list[str]  # of its main clause
    verb_at: int
    is_news: bool  # it says that something has changed

    @cached_property
    def may_replace(self) -> bool:
        """Few claims may, and only those are compared with others."""
        said = self.words[self.verb_at :]
        has_number = _FIGURE.search(" ".join(said)) or not set(NUMBERS.split()).isdisjoint(said)
        return bool(self.is_news or has_number) and not _ADDITION.search(self.text)

    @cached_property
    def subject(self) -> frozenset[str]:
        words = self.words[: self.verb_at]
        return frozenset(_terms(" ".join(words)) or {"" for word in words if word.lower() in ("we", "i")})

    @cached_property
    def predicate(self) -> Predicate:
        verb, *rest = self.words[self.verb_at :]
        has_ended = verb in ENDINGS
        if change := CHANGES.intersection([verb, *rest[:2]]):
            verb = "move" if change & MOVES else "change"
        elif has_ended and not (rest and rest[0].endswith("ing")):
            verb = "end"
        else:
            verb = "be" if verb in BEING else analyzer.terms(rest.pop(0) if has_ended else verb)[0]
        said = " ".join(rest)
        value = _SCOPE.sub("", said)
        pieces = _PREPOSITION.split(value)
        former = _FORMER.search(self.text) if change or "instead of" in self.text else None
        return Predicate(
            verb=verb,
            preposition=pieces[1] if len(pieces) > 1 else "",
            phrases=[terms for piece in pieces[::2] if (terms := _terms(piece))],
            names=frozenset(_terms(" ".join(filter(_NAME.fullmatch, value.split())))),
            scope=frozenset(_terms(said[len(value) :])),
            former=frozenset(_terms(former[1]) if former else ()),
            is_denied=has_ended or bool(_NEGATION.search(" ".join(self.words))),
        )


def may_replace(text: str) -> bool:
    """False for most texts that can replace no other, at a fraction of the cost of reading them."""
    if len(text) > _LONGEST_TEXT:
        return False
    if _PREFACE.match(text):
        return True
    words = text.partition(". ")[0].partition("! ")[0].encode().translate(_AS_WORDS)
    return not _CUES.isdisjoint(words.split()) or b" 0" in words or b" v0" in words


def changed_subject(text: str) -> frozenset[str]:
    """The terms of what a text states a change of, or gives a number for."""
    claim = claim_in(text) if may_replace(text) else None
    return claim.subject if claim and claim.may_replace else frozenset()


def claim_in(text: str) -> Claim | None:
    if len(text) > _LONGEST_TEXT:
        return None
    if preface := _PREFACE.match(text):
        claim = claim_in(text[preface.end() :])
        return claim and replace(claim, is_news=claim.is_news or not preface[1])
    sentence = _SENTENCE_END.split(text, maxsplit=1)[0]
    # "Port: 22" gives a value, and "Dana: we went to the lake at noon" does not.
    if text.partition(": ")[2].count(" ") < _LONGEST_SETTING:
        sentence = sentence.replace(": ", " is ")
    words = _ASIDE.sub("", sentence.replace("=", " is ")).split()
    if len(words) > _LONGEST_CLAUSE or not (at := _verb_at(words[: _LONGEST_SUBJECT + 4])):
        return None
    if _VAGUE.search(" ".join(words[:at])):
        return None
    has_changed = words[at] in ENDINGS or not CHANGES.isdisjoint(words[at : at + 3]) or "new" in words[:at]
    return Claim(text, words, at, has_changed or bool(_NEWS.search(f" {sentence.lower()}")))


def _verb_at(words: list[str]) -> int:
    """A verb of being or change is looked for first, since "runs" and "reports" are nouns as well."""
    for verbs in (_SURE_VERBS, STATES):
        for at in sorted(words.index(verb, 1) for verb in verbs.intersection(words[1:])):
            if words[at - 1] not in ("The", "the"):  # "the left valve"
                return at
    for at, word in enumerate(words[1:6], 1):
        if word[-1] == "s" and word.isalpha() and word.islower() and word[-2:] not in ("ss", "us", "is"):
            return 0 if word in ("was", "as") else at
    return 0


def replaces(later: Claim, earlier: Claim) -> bool:
    if not (later.may_replace and later.subject and later.subject == earlier.subject):
        return False
    new, old = later.predicate, earlier.predicate
    gained, lost = _only_in(new, old), _only_in(old, new)
    if later.is_news:
        return _states_a_change(new, old, gained, lost)
    is_alike = (new.verb, new.preposition) == (old.verb, old.preposition) or old.verb in ("change", "move")
    is_comparable = is_alike and new.scope == old.scope and not (new.is_denied or old.is_denied)
    return is_comparable and _gives_another_number(new, old, gained, lost)


def _states_a_change(new: Predicate, old: Predicate, gained: list[str], lost: list[str]) -> bool:
    changes = {new.verb, old.verb} & {"change", "move"}
    is_same_scope = new.scope == old.scope or not old.scope
    if new.former and not any(map(_is_number, new.former)):
        return new.former.issubset(lost) and not old.is_denied and (is_same_scope or not new.scope)
    if new.verb == "end":  # "left Acme" ends whatever was said with Acme
        return bool(new.phrases) and not gained and not old.is_denied
    if not is_same_scope or (new.verb != old.verb and not changes):
        return False
    if new.is_denied or old.is_denied:
        return new.is_denied != old.is_denied and not (gained and lost)
    sorts = set(map(new.sort_of, gained)) & set(map(old.sort_of, lost))
    if "move" in changes:  # to a place, which an employer or a tool is not
        is_place = all(p.verb in ("move", "be") or p.preposition in ("in", "on") for p in (new, old))
        return bool(sorts - {"word"} - (set() if is_place and old.preposition else {"name"}))
    if changes:
        return bool(sorts - {"word"} or (sorts and len(gained) == len(lost) == 1))
    if new.preposition != old.preposition:
        return False
    if new.verb == "be" or new.verb in _STATES:
        return bool(sorts)
    return _gives_another_number(new, old, gained, lost)  # "now has 3 cats" rules out only "has 2 cats"


def _gives_another_number(new: Predicate, old: Predicate, gained: list[str], lost: list[str]) -> bool:
    """Only that may differ: "is 22 on web1" and "is 23 on web2" both hold."""
    return (
        all(any(map(_is_number, terms)) for terms in (gained, lost))
        and all(_is_number(term) or term in _UNITS for term in gained + lost)
        and len(new.phrases) == len(old.phrases)
        and sum(one != other for one, other in zip(new.phrases, old.phrases, strict=True)) == 1
    )


def _is_number(term: str) -> bool:
    return term in _NUMBERS or bool(_FIGURE.match(term))


def _only_in(one: Predicate, other: Predicate) -> list[str]:
    others = {term for phrase in other.phrases for term in phrase}
    return [term for phrase in one.phrases for term in phrase if term not in others]


def _terms(text: str) -> list[str]:
    # The word behind keeps a text of stop words from giving those.
    return [term for term in analyzer.terms(f"{text}, now") if term not in _IGNORED]
