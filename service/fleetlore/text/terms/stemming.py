"""What a set of languages makes of a word: its stems, and whether it only holds a sentence together."""

import unicodedata
from functools import cached_property

import Stemmer

from fleetlore.contract.languages import STEMMED
from fleetlore.text.terms.vocabulary import BASE_FORMS, STOP_WORDS
from fleetlore.text.terms.words import INITIALS, without_accents

# The stemmer for a script that none of a space's languages is written in. Any other gets the English one.
_DEFAULTS = {"CYRILLIC": "ru", "ARABIC": "ar", "DEVANAGARI": "hi"}
_SCRIPTS = {
    "CYRILLIC": ("ru", "sr"),
    "ARABIC": ("ar", "fa"),
    "DEVANAGARI": ("hi", "ne"),
    "ARMENIAN": ("hy",),
    "GREEK": ("el",),
    "HEBREW": ("yi",),
    "TAMIL": ("ta",),
}
_NOT_LATIN = {code for codes in _SCRIPTS.values() for code in codes} - {"sr"}
_SAME = {"nb": "no", "nn": "no"}
# Without a cache of its own (size 0) a stemmer keeps no state between calls, so threads can share it.
_STEMMERS = {code: Stemmer.Stemmer(code, 0) for code in STEMMED - _SAME.keys()}
_STEM = {code: stemmer.stemWord for code, stemmer in _STEMMERS.items()}


def script_of(word: str) -> str:
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]


class Stemming:
    def __init__(self, languages: tuple[str, ...]) -> None:
        self._codes = list(dict.fromkeys(_SAME.get(code, code) for code in languages))
        stemmed = [code for code in self._codes if code in STEMMED]
        self._stemmers = {script: [c for c in stemmed if c in codes] for script, codes in _SCRIPTS.items()}
        self._stemmers["LATIN"] = [code for code in stemmed if code not in _NOT_LATIN] or ["en"]
        self.needs_accents = bool(set(stemmed) - {"en"})
        # These are in no index. In Danish or French, "by" and "or" are nouns.
        self.stop_words = STOP_WORDS if "en" in self._stemmers["LATIN"] else frozenset()

    def stems(self, part: str) -> tuple[str, ...]:
        """One for each language that it may be in. They have no accents, which people often leave out."""
        if part.isascii():
            if not part.isalpha():
                return (part.replace(".", "") if INITIALS.fullmatch(part) else part,)
            if not self.needs_accents:
                return (_english(part),)
        plain, script = without_accents(part), script_of(part)
        stems = [
            without_accents(_english(plain) if code == "en" else _STEM[code](spelling)) or plain
            for code in self._stemmers.get(script, ())
            for spelling in {part: None, plain: None}
        ]
        stems = stems or [_STEM[_DEFAULTS.get(script, "en")](plain) or plain]
        return tuple(stem for stem in dict.fromkeys(stems) if stem)

    def stems_of_all(self, parts: list[str]) -> list[str]:
        """The same for the hundreds of words that a typo may stand for, in one call where that can be."""
        letters = "".join(parts)
        if self.needs_accents or not (letters.isascii() and letters.isalpha()):
            return [stem for part in parts for stem in self.stems(part)]
        stems: list[str] = _STEMMERS["en"].stemWords(map(BASE_FORMS.get, parts, parts))
        return stems

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The other languages' stop words. The lists have nouns too (cuenta, Suche), so these are indexed."""
        if not (codes := [code for code in self._codes if code != "en"]):
            return frozenset()
        import stopwordsiso  # it takes a tenth of a second

        return frozenset(word.casefold() for word in stopwordsiso.stopwords(codes) if not word.isdigit())


def _english(word: str) -> str:
    stem: str = _STEM["en"](BASE_FORMS.get(word, word))
    return stem
