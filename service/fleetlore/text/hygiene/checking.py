"""Tells a reusable rule from a fact, a report or a preference. When in doubt, it is a rule.

A text is refused only if it has a clear sign of being something else and no sign of being a rule:
no order, no advice, nothing that holds in general. English and Chinese are understood; other
languages are accepted.
"""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from fleetlore.text.hygiene import patterns as signs
from fleetlore.text.hygiene import subjects
from fleetlore.text.hygiene import word_lists as known
from fleetlore.text.hygiene.grammar import (
    draws_a_lesson,
    generalizes,
    has_event,
    is_past,
    opens_as_rule,
)


class Finding(NamedTuple):
    """Why a text is not a learning, and the operation that it belongs to."""

    kind: Literal["fact", "report", "preference"]
    why: str
    use: str


_FACT = Finding("fact", "it is a fact about one company, person, deal or URL", "remember")
_REPORT = Finding("report", "it reports on one run or date", "append_journal")
_PREFERENCE = Finding("preference", "it is one person's preference", "append_checkpoint")

# A text longer than any note is no clear case, and the bound keeps every pattern cheap.
_LONGEST_NOTE = 600
_NO_NAMES = known.COMMON_WORDS | known.LINKS | known.LEGAL_FORMS


def check(text: str) -> Finding | None:
    """What the text clearly is, if it is not a learning."""
    if len(text) > _LONGEST_NOTE:
        return None
    text = signs.LABEL.sub("", " ".join(text.replace("’", "'").split()), count=1)
    if not text.isascii() and signs.HAN.search(text):
        return _check_chinese(text)
    lower = text.lower()
    heading = subjects.RUN_HEADING.match(lower)
    if heading and _names_a_run(heading):
        return _check_dated(text[heading.end() :], is_run=True)
    if stamp := subjects.STAMP.match(lower):
        return _check_dated(text[stamp.end() :], is_run=False)
    return _check_undated(text)


def _check_undated(text: str) -> Finding | None:
    """Rules are dated too, so a text must be refused without the date at its end as well."""
    finding = _check_english(text)
    return finding and _check_english(subjects.SIGN_OFF.sub("", text)) and finding


def _check_english(text: str) -> Finding | None:
    lower = text.lower()
    if opens_as_rule(lower):
        return None
    words = signs.WORD.findall(lower)
    # "Always", "if" and "when" do not make a rule of what one person likes.
    if _is_preference(text, lower):
        finding = _PREFERENCE
    elif generalizes(lower, words):
        return None
    elif signs.DATELINE.match(lower) and _is_dated_report(lower, words):
        finding = _REPORT
    elif _is_fact(text, lower, words):
        finding = _FACT
    elif _is_report(lower, words):
        finding = _REPORT
    else:
        return None
    return None if draws_a_lesson(lower) else finding


def _names_a_run(heading: re.Match[str]) -> bool:
    """Tells "Outreach run 3 May:" from "Since 3 May:" and "Archive every export of 3 May:"."""
    words = f"{heading['before']} {heading['after']}".replace(",", " ").split()
    if not words or words[0] in known.COMMANDS or subjects.ONWARD.search(heading[0]):
        return False
    is_counted = subjects.COUNT.match(heading.string[heading.end() :])
    return not generalizes(heading[0], words) and bool(is_counted or not known.RUNS.isdisjoint(words))


def _check_dated(text: str, is_run: bool) -> Finding | None:
    """Judges what follows a date. Rules are dated too, so the date alone is no sign."""
    lower = text.lower()
    words = signs.WORD.findall(lower)
    if len(words) < 2:
        return _REPORT if words else None
    if is_run and _opens_with_a_tally(lower) and not draws_a_lesson(lower):
        return _REPORT
    if finding := _check_undated(text):
        return finding
    if words[0] in known.COMMANDS or generalizes(lower, words) or draws_a_lesson(lower):
        return None
    if is_run and (words[0] == "no" or subjects.COUNT.search(lower)) and not subjects.BOUND.search(lower):
        return _REPORT
    if opens_as_rule(lower):
        return None
    is_status = len(words) <= 8 and subjects.STATUS.search(lower)
    is_event = _tells_of_a_deed(words) or _opens_with_a_tally(lower) or (is_run and len(words) <= 3)
    return _REPORT if is_status or (is_event and known.PRESENT.isdisjoint(words)) else None


def _opens_with_a_tally(lower: str) -> bool:
    is_count = subjects.COUNT.match(lower) and not subjects.STATUS_CODE.match(lower)
    return bool(is_count) and not subjects.BOUND.search(lower)


def _tells_of_a_deed(words: list[str]) -> bool:
    """Tells "Added a cache" and "Keys rotated" from "Cached replies hide errors" and "Escape quoted text"."""
    if is_past(words[0]):
        return not words[1].endswith("s") or len(words) < 4 or words[2] in known.AFTER_OUTCOMES
    return has_event(words[:5]) and any(
        is_past(word)
        and (
            word in known.PAST
            or not following.isalpha()
            or following in known.AFTER_OUTCOMES
            or following.endswith("ly")
        )
        for word, following in pairwise([*words, ""][:6])
    )


def _check_chinese(text: str) -> Finding | None:
    if signs.CHINESE_RULE.search(text):
        return None
    if signs.CHINESE_PREFERENCE.search(text):
        return _PREFERENCE
    if signs.CHINESE_FACT.search(text):
        return _FACT
    return _REPORT if signs.CHINESE_REPORT.search(text) else None


def _is_preference(text: str, lower: str) -> bool:
    if signs.TASTE.match(lower) or signs.THE_USER.match(lower):
        return True
    liking = signs.LIKING.match(lower)
    if not liking:
        return False
    who = liking["who"]
    if who != "i " and (liking["verb"] == "prefer" or liking["verb"].startswith(("do ", "don't"))):
        return False  # a plural subject speaks of people in general
    if signs.PERSON.match(who):
        return True
    name = text[: len(who)].split()[:2]
    is_person = _is_name(name) and not who.startswith("the ") and not signs.ADDRESS.match(who)
    return is_person and known.MECHANICS.isdisjoint(signs.WORD.findall(lower))


def _is_name(subject: list[str]) -> bool:
    """Whether some words can name one company or person, and not a tool or a class of things."""
    words = [word.lower() for word in subject]
    first = words[0]
    if first in _NO_NAMES or not known.TOOLS.isdisjoint(words):
        return False
    if len(words) > 1 and subject[1][0].isupper():  # "Summit Bank" is a name, though neither word is
        return first not in known.ROLES and first != "series"
    is_acronym = subject[0].isupper() and len(first) <= 4
    return not (
        is_acronym
        or not first[0].isalpha()
        or first.endswith(("ing", "tion", "ment", "ness", "ers", "ies"))
        or first in known.NOUNS
        or first.removesuffix("s") in known.NOUNS
    )


def _is_fact(text: str, lower: str, words: list[str]) -> bool:
    if _is_personal_or_figures(text, words):
        return True
    if words[0] in known.TOOLS or not known.MECHANICS.isdisjoint(words):
        return False
    is_business = not known.BUSINESS.isdisjoint(words) or bool(signs.PROFILE.search(lower))
    if signs.ADDRESS.match(lower):
        return is_business or bool(signs.SITE_FACT.search(lower))
    if is_business and _is_about_one_deal(lower):
        return True
    return _is_about_a_name(text, lower, words, is_business)


def _is_personal_or_figures(text: str, words: list[str]) -> bool:
    """Such as "Ana Reis has two sons" or "Initech: 80 signups"."""
    named = subjects.NAMED.match(text[0].upper() + text[1:])
    if not named:
        return False
    name, said = named["who"].split(), named.string[named.end() :]
    is_person = named["title"] or name[0].lower() in subjects.GIVEN_NAMES
    if not (is_person or _is_name(name)):
        return False
    if subjects.PERSONAL.match(said.lower()):
        return True
    if not known.PRODUCTS.isdisjoint(named["who"].lower().split()):
        return False
    if is_person:
        return bool(subjects.STATEMENT.match(said))
    if not known.MECHANICS.isdisjoint(words):
        return False
    if (
        len(name) > 1
        and name[-1].lower().removesuffix("s") not in known.NOUNS
        and subjects.ATTRIBUTE.match(said)
    ):
        return True
    return bool(subjects.FIGURES.match(said.lower())) and not subjects.BOUND.search(said.lower())


def _is_about_a_name(text: str, lower: str, words: list[str], is_business: bool) -> bool:
    opening = signs.FULL_NAME.match(text) or signs.SHORT_NAME.match(text)
    if not opening:
        return False
    subject = opening["who"].split()
    if len(subject) > 1 and subject[-1].lower().rstrip(".") in known.LEGAL_FORMS:
        return words[0] not in _NO_NAMES
    if opening["link"].endswith("(") and signs.ADDRESS.match(lower, opening.end()):
        return True
    opens_with_verb = is_past(words[0]) and not text.startswith(("'s ", " is ", " has "), opening.end("who"))
    if opens_with_verb or not _is_name(subject):
        return False
    if is_business or signs.NAMED_OBJECT.match(text, opening.end("who")):
        return True
    # Without a word of business, it takes a fuller name and something as particular as a year or a price.
    is_fuller = len(subject) > 1 or opening["link"] == "'s "
    return is_fuller and bool(signs.PARTICULAR.search(lower) or signs.OF_NAME.search(text))


def _is_about_one_deal(lower: str) -> bool:
    """Such as "the Acme deal is ...", "invoice 42 ..." or "the CEO of Acme is ..."."""
    deal = signs.DEAL.match(lower)
    if not deal:
        return False
    name = deal["owner"] or deal["party"]
    return not name or _is_name([name])


def _is_dated_report(lower: str, words: list[str]) -> bool:
    """Tells "Mar 3: queue is empty" from "March 31 is year end"."""
    if ": " in lower or " - " in lower:
        return True
    if words[0] in ("today's", "yesterday's") and words[1] in known.RUNS:
        return True
    is_event = any(map(is_past, words)) or not known.RUNS.isdisjoint(words[1:]) or len(words) <= 4
    return is_event and known.PRESENT.isdisjoint(words)


def _is_report(lower: str, words: list[str]) -> bool:
    if is_past(words[0]) and (words[1] in known.LINKS or words[1][0].isdigit()):
        return words[1] not in ("by", "for", "in") or known.PRESENT.isdisjoint(words)
    opening = signs.FIRST_CLAUSE.split(lower, maxsplit=1)[0].split()
    if not known.PRESENT.isdisjoint(opening) or "=" in opening:
        return False
    if signs.NO_NEWS.search(lower) or signs.NOW.search(lower) or signs.TALLY.search(lower):
        return True
    if not any(map(is_past, words)):
        return False
    if words[0] in ("i", "we", "just", "successfully"):
        return any(map(is_past, words[1:3]))
    if is_past(words[0]):
        return _is_deed(words)
    if not has_event(words):
        return False
    is_about_a_run = not known.RUNS.isdisjoint(words[:5]) or words[0] == "all"
    return is_about_a_run or bool(signs.WHEN.search(lower) or signs.MEASURED.search(lower))


def _is_deed(words: list[str]) -> bool:
    """Tells "Scraped 212 pages" from "Scanned PDFs lack text", where the first word only describes."""
    second = words[1]
    if second.endswith("ing"):
        return True
    if second.endswith("s") and not any(map(is_past, words[2:])):
        return False
    return "no" in words or any(
        word in known.RUNS or word[0].isdigit() or is_past(word) for word in words[1:]
    )
