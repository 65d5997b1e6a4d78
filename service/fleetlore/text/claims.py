"""Reads a short English fact as a claim about a subject, and tells when a later one contradicts it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fleetlore.text.claim_words import ALTERNATIVES, BEING, CHANGES, FILLER, MOVES, STATES
from fleetlore.text.terms import analyzer

_LONGEST_TEXT, _LONGEST_SUBJECT = 400, 8
_HEAD = 80  # characters, within which the verb stands

_SURE_VERBS = BEING | CHANGES
_VERBS = _SURE_VERBS | STATES
_MAY_BE_VERB = re.compile("s (?<![ius]s )(?<!was )")
_PREFACE = re.compile(r"(?:update|correction|note|fyi|as of [^,:]+|since [^,:]+)[,:] ", re.IGNORECASE)
_ASIDE = re.compile(
    r"\. .*|;.*| (?:after|because|since|due to|as of|instead of|rather than) .*|, (?:as|not|up|down) .*"
    r"| from .{1,40}?(?= to )"
)
_NEWS = re.compile(rf"\b(?:now|no longer|any ?more|instead|new|{'|'.join(CHANGES)})\b", re.IGNORECASE)
_ADDITION = re.compile(r"\b(?:also|too|as well)\b")
_NEGATION = re.compile(r"\b(?:not|no longer|never)\b|n't\b", re.IGNORECASE)
_SCOPE = re.compile(r"\b(?:for|when|if|during|unless)\b.*")
_PREPOSITION = re.compile(r"\b(at|in|on|to|by|with|from|under|every)\b")
_NAME = re.compile(r"[A-Z0-9]\S*|\S*[0-9_/@]\S*|\w+\.\w\S*")
_IGNORED = frozenset(analyzer.terms(" ".join([FILLER, *CHANGES])))
_SORTS = {term: sort for sort in ALTERNATIVES.split(",") for term in analyzer.terms(sort)}


class Predicate(NamedTuple):
    verb: str  # "be", "change", "move", or the verb itself
    preposition: str  # that which leads to the value
    phrases: list[list[str]]  # the value's terms, between its prepositions
    names: frozenset[str]  # those of them that are names
    scope: frozenset[str]  # whom or what it holds for
    is_denied: bool
    is_news: bool  # it says that something has changed

    def sort_of(self, term: str) -> str:
        if term[0].isdigit():
            return "number"
        return _SORTS.get(term) or ("name" if term in self.names else "word")


@dataclass
class Claim:
    subject: frozenset[str]
    text: str
    words: list[str]  # of its main clause
    verb_at: int

    @cached_property
    def predicate(self) -> Predicate:
        """Most claims meet no other about their subject, and never need it."""
        verb, *rest = self.words[self.verb_at :]
        said = " ".join(rest)
        value = _SCOPE.sub("", said)
        pieces = _PREPOSITION.split(value)
        if change := CHANGES.intersection([verb, *rest[:2]]):
            verb = "move" if change & MOVES else "change"
        return Predicate(
            verb="be" if verb in BEING else verb.removesuffix("s"),
            preposition=pieces[1] if len(pieces) > 1 else "",
            phrases=[terms for piece in pieces[::2] if (terms := _terms(piece))],
            names=frozenset(_terms(" ".join(filter(_NAME.fullmatch, value.split())))),
            scope=frozenset(_terms(said[len(value) :])),
            is_denied=bool(_NEGATION.search(" ".join(self.words))),
            is_news=bool(_PREFACE.match(self.text) or _NEWS.search(self.text)),
        )


def claim_in(text: str) -> Claim | None:
    if len(text) > _LONGEST_TEXT:
        return None
    clause = text.replace("=", " is ").replace(": ", " is ")
    if _VERBS.isdisjoint(clause[:_HEAD].split()) and not _MAY_BE_VERB.search(clause, 0, _HEAD):
        return None
    if preface := _PREFACE.match(text):
        return (claim := claim_in(text[preface.end() :])) and replace(claim, text=text)
    if not (at := _verb_at(words := _ASIDE.sub("", clause).split())):
        return None
    subject = frozenset(_terms(" ".join(words[:at])) or ([""] if words[0].lower() in ("we", "i") else []))
    return Claim(subject, text, words, at) if 0 < len(subject) <= _LONGEST_SUBJECT else None


def _verb_at(words: list[str]) -> int:
    """A verb of being or change is looked for first, since "runs" and "reports" are nouns as well."""
    for verbs in (_SURE_VERBS, STATES):
        if found := verbs.intersection(words[1:]):
            return min(words.index(verb, 1) for verb in found)
    for at, word in enumerate(words[1:6], 1):
        if word[-1] == "s" and word.isalpha() and word.islower() and word[-2:] not in ("ss", "us", "is"):
            return 0 if word in ("was", "as") else at
    return 0


def contradicts(later: Claim, earlier: Claim) -> bool:
    if later.subject != earlier.subject or _ADDITION.search(later.text):
        return False
    new, old = later.predicate, earlier.predicate
    changes = {new.verb, old.verb} & {"change", "move"}
    if (new.verb != old.verb and not changes) or (new.scope != old.scope and (old.scope or not new.is_news)):
        return False
    gained, lost = _only_in(new, old), _only_in(old, new)
    if new.is_denied or old.is_denied:
        return new.is_denied != old.is_denied and not (gained and lost)
    sorts = set(map(new.sort_of, gained)) & set(map(old.sort_of, lost))
    if "move" in changes:  # to a place, which an employer or a tool is not
        is_place = all(p.verb in ("move", "be") or p.preposition in ("in", "on") for p in (new, old))
        return bool(sorts - {"word"} - (set() if is_place and old.preposition else {"name"}))
    if changes:
        return bool(sorts - {"word"} or (sorts and len(gained) == len(lost) == 1))
    if new.preposition != old.preposition or not sorts:
        return False
    if new.verb != "be" and f"{new.verb}s" not in STATES:  # "has 3 cats" rules out only "has 2 cats"
        return all(term[0].isdigit() for term in gained + lost) and _differ_once(new, old, sorts)
    if new.is_news:
        return True
    # A plain word is the only value of a "default branch", but not of a van.
    takes_one = len(later.subject) > 1 and [new.phrases, old.phrases] == [[gained[:1]], [lost[:1]]]
    return (takes_one or sorts != {"word"}) and _differ_once(new, old, sorts)


def _only_in(one: Predicate, other: Predicate) -> list[str]:
    others = {term for phrase in other.phrases for term in phrase}
    return [term for phrase in one.phrases for term in phrase if term not in others]


def _differ_once(new: Predicate, old: Predicate, sorts: set[str]) -> bool:
    """Only the value may differ: "is 22 on web1" and "is 23 on web2" both hold."""
    if len(new.phrases) != len(old.phrases):
        return False
    differing = [i for i, pair in enumerate(zip(new.phrases, old.phrases, strict=True)) if pair[0] != pair[1]]
    is_short = max(len(_only_in(new, old)), len(_only_in(old, new))) <= 3
    return is_short and (differing == [0] or (len(differing) == 1 and "number" in sorts))


def _terms(text: str) -> list[str]:
    # The word in front keeps a text of stop words from giving those.
    return [term for term in analyzer.terms(f"now {text}") if term not in _IGNORED]
