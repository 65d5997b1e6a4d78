"""The little grammar that the hygiene check needs: orders, past events and general statements."""

from fleetlore.text.hygiene import patterns as signs
from fleetlore.text.hygiene import word_lists as known


def opens_as_rule(lower: str) -> bool:
    """Whether the text opens with an order or a condition, or is too short to tell."""
    opening = signs.TWO_WORDS.match(lower)
    if not opening:
        return True
    first, second = opening.groups()
    if first in known.COMMANDS or first in known.GENERAL_OPENERS:
        return True
    # "Sync job finished" and "Run summary: ..." open with nouns.
    is_noun = second in known.RUNS or second in ("on", "with") or lower.startswith(":", len(first))
    if first not in known.COMMANDS_OR_NOUNS:
        return False
    return (_is_object(second) and not is_noun) or _has_described_object(lower)


def _has_described_object(lower: str) -> bool:
    """Tells "Review failed jobs" from "Review failed twice" and "Sync skipped 3 rows"."""
    order = signs.DESCRIBED_OBJECT.match(lower)
    return bool(order and order["noun"] not in known.AFTER_OUTCOMES and not signs.WHEN.search(lower))


def draws_a_lesson(lower: str) -> bool:
    """Whether a later clause gives an order, as in "The import timed out; use smaller batches"."""
    for joint, verb, following in signs.CLAUSE.findall(lower):
        if verb in known.COMMANDS:
            return True
        if following in ("it", "them", "the", "your") and not is_past(verb) and verb not in known.LINKS:
            return not verb.endswith(("s", "ing"))
        if (
            verb in known.COMMANDS_OR_NOUNS
            and _is_object(following)
            and (joint != "," or following in known.LINKS)
        ):
            return True
    return bool(signs.CONSEQUENCE.search(lower))


def _is_object(word: str) -> bool:
    """Whether a word can follow an order: "run tests", but not "run 12" or "run failed"."""
    return word.isalpha() and not is_past(word) and word not in ("at", "of", "is", "has", "ok")


def is_past(word: str) -> bool:
    return word in known.PAST or (
        len(word) > 3 and word.endswith("ed") and not word.endswith(("eed", "embed"))
    )


def generalizes(lower: str, words: list[str]) -> bool:
    if not known.GENERALITY.isdisjoint(words):
        return True
    return ("may" in words and not signs.MAY.search(lower)) or bool(signs.GENERAL_PHRASE.search(f" {lower}"))


def has_event(words: list[str]) -> bool:
    """Whether a past form tells of something done. In "with signed tags" it does not."""
    return any(
        _acts(word, following)
        and (before not in known.BEFORE_ADJECTIVES or not following or following in known.LINKS)
        for before, word, following in zip(["", *words], words, [*words[1:], ""], strict=False)
    )


def _acts(word: str, following: str) -> bool:
    """Tells "the job failed" from "jobs started by hand go first"."""
    return is_past(word) and following not in ("by", "without", "before")
