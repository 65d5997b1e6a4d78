import pytest
import Stemmer
import stopwordsiso

from fleetlore.contract.languages import STEMMED, UNSTEMMED
from fleetlore.text.terms.analyzer import query_terms, terms
from fleetlore.text.terms.stemming import Stemming, script_of
from fleetlore.text.terms.words import without_accents


def test_every_language_with_stop_words_can_be_chosen():
    assert stopwordsiso.langs() <= STEMMED | UNSTEMMED


@pytest.mark.parametrize("code", sorted(STEMMED & stopwordsiso.langs() - {"en"}))
def test_a_language_has_the_stems_of_its_snowball_stemmer(code):
    stemming, snowball = Stemming((code,)), Stemmer.Stemmer(code)
    words = sorted(word for word in stemming.function_words if len(word) > 3 and word[0].isalpha())
    script = script_of(words[len(words) // 2])
    for word in words:
        if script_of(word) == script and (word.isalpha() or not word.isascii()) and snowball.stemWord(word):
            assert without_accents(snowball.stemWord(word)) in stemming.stems(word)


@pytest.mark.parametrize(
    ("code", "query", "text"),
    [
        ("tr", "kitap", "Kitapları İstanbul'da"),
        ("tr", "istanbul", "Kitapları İstanbul'da"),
        ("el", "πελάτης", "οι πελάτες"),
        ("pt", "informação", "as informações"),
        ("nb", "regning", "regningene"),
        ("ru", "deploying", "мы deployed"),
        ("de", "ошибка", "много ошибками"),
        ("de", "汇率", "外币汇率换算失败"),
        ("zh", "deploying", "Deployed"),
    ],
)
def test_finds(code, query, text):
    assert set(query_terms(query, (code,))) & set(terms(text, (code,)))


def test_another_language_only_adds_to_english():
    text = "She bought the café's getUserById v3.11.7 in Malmö 🚀️"
    assert set(terms(text)) <= set(terms(text, ("en", "de", "fr")))
