import random
import string

import pytest
from rapidfuzz import fuzz

from fleetlore.text.similarity import candidates
from fleetlore.text.similarity.candidates import DayIndex
from fleetlore.text.similarity.folding import match
from fleetlore.text.similarity.guard import disagree

_letters = random.Random(0)
WORDS = ["".join(_letters.choices(string.ascii_lowercase, k=_letters.randint(3, 9))) for _ in range(2000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def prose(rng):
    return " ".join(rng.choices(WORDS, WEIGHTS, k=18))


def numbered(rng):
    return f"Nightly export job {rng.randrange(10**6)} finished on cluster 7 and uploaded its report"


def named(rng):
    return f"Nightly export job {rng.choice(WORDS)} finished on the main cluster and uploaded its report"


def chinese(rng):
    return " ".join("".join(chr(0x5E00 + rng.randrange(900)) for _ in range(3)) for _ in range(12))


def vary(rng, text):
    words = text.split()
    at = rng.randrange(len(words))
    edits = [[words[at].upper()], [words[at][:-1]], ["just", words[at]], ["not", words[at]], ["other"]]
    return " ".join(rng.choice([words[1:-2], *(words[:at] + edit + words[at + 1 :] for edit in edits)]))


def build(entries, threshold=0.9, guard=True):
    index = DayIndex(threshold, guard)
    for number, text in entries.items():
        index.add(number, text)
    return index


def exhaustive(entries, text, **rule):
    scores = {number: match(earlier, text, **rule) for number, earlier in entries.items()}
    return max((number for number in sorted(scores) if scores[number]), key=scores.get, default=None)


@pytest.fixture(params=[0, 1500], ids=["small day", "large day"])
def day(request):
    rng = random.Random(1)
    return build({number: numbered(rng) for number in range(request.param)})


def test_the_highest_score_wins_and_then_the_lowest_number(day):
    day.add(2001, "cleared the cache on the primary and then went home")
    day.add(2002, "cleared the cache on the primarry")
    day.add(2003, "Cleared the cache on the primary.")
    day.add(2004, "cleared the cache on the primary")
    for expected in (2003, 2004, 2002, 2001):
        assert day.best("cleared the cache on the primary") == expected
        day.remove(expected)
    assert day.best("cleared the cache on the primary") is None


def test_a_closer_entry_that_disagrees_is_passed_over(day):
    day.add(2001, "the upstream request timeout is 300 seconds")
    day.add(2002, "the upstream request timeout is now 30 seconds")
    assert day.best("the upstream request timeout is 30 seconds") == 2002


def test_an_option_in_another_case_is_passed_over(day):
    day.add(2001, "ran tar -x on the archive")
    assert day.best("ran tar -X on the archive") is None
    day.add(2002, "ran tar -X on the archive")
    assert day.best("Ran tar -X on the archive.") == 2002


def test_short_and_wordless_texts(day):
    for number, text in enumerate(["👍", "???", "deployment", "token ok"], 2001):
        day.add(number, text)
    found = [day.best(text) for text in ["👍", "???", "deploymnt", "OK", "👎", "!!!"]]
    assert found == [2001, 2002, 2003, 2004, None, None]


def test_removing_is_safe_to_repeat_and_a_number_can_return(day):
    size = len(day)
    day.add(2001, "cache cleared")
    day.add(2002, "cache cleared")
    for number in (2001, 2001, 9999):
        day.remove(number)
    assert (len(day), day.best("cache cleared")) == (size + 1, 2002)
    day.add(2001, "cache cleared")
    assert (len(day), day.best("cache cleared")) == (size + 2, 2001)


def test_texts_at_the_size_limit(day):
    long_word, repetitive = "ab" * 32_000, "tick tock " * 6_400
    day.add(2001, long_word)
    day.add(2002, repetitive)
    assert day.best(long_word.upper()) == 2001
    assert day.best(repetitive[5:]) == 2002
    assert day.best("cd" * 32_000) is None
    assert day.best("." * 64_000) is None


@pytest.mark.parametrize(
    ("write", "size", "rule"),
    [
        (prose, 60, {"threshold": 0.5}),
        (numbered, 60, {"guard": False}),
        (prose, 400, {}),
        (prose, 400, {"threshold": 0.8, "guard": False}),
        (numbered, 400, {}),
        (named, 300, {}),
        (chinese, 300, {}),
    ],
)
def test_it_decides_as_an_exhaustive_search_does(write, size, rule):
    rng = random.Random(2)
    entries = {number: write(rng) for number in range(size)}
    index = build(entries, **rule)
    texts = [vary(rng, entries[rng.randrange(size)]) for _ in range(15)] + [write(rng) for _ in range(3)]
    expected = [exhaustive(entries, text, **rule) for text in texts]
    assert [index.best(text) for text in texts] == expected
    assert len(set(expected)) > 5


@pytest.mark.parametrize("guard", [True, False])
@pytest.mark.parametrize("kept", [0.03, 0.4, 0.7])
def test_the_answer_does_not_depend_on_history(kept, guard):
    rng = random.Random(3)
    worn, entries = DayIndex(0.9, guard), {}
    for number in range(4000):
        entries[number] = rng.choice([prose, numbered, named, named])(rng)
        worn.add(number, entries[number])
        if number % 200 == 0:
            worn.best(entries[number])
    texts = [vary(rng, text) for text in rng.sample(list(entries.values()), 100)]
    for number in rng.sample(list(entries), int(len(entries) * (1 - kept))):
        worn.remove(number)
        del entries[number]
    fresh = build(entries, guard=guard)
    answers = [worn.best(text) for text in texts]
    assert answers == [fresh.best(text) for text in texts]
    assert set() < set(answers) - {None} <= set(entries)


@pytest.mark.parametrize("guard", [True, False])
def test_the_answer_does_not_depend_on_the_order_of_adding(guard):
    rng = random.Random(4)
    entries = {number: named(rng) for number in range(2500)}
    shuffled = build(dict(rng.sample(list(entries.items()), len(entries))), guard=guard)
    fresh = build(entries, guard=guard)
    texts = [vary(rng, named(rng)) for _ in range(60)]
    answers = [shuffled.best(text) for text in texts]
    assert answers == [fresh.best(text) for text in texts]
    assert len(set(answers)) > 10


@pytest.mark.parametrize("text", ["Cleared the main cache", "cleared the main cachee", "the main cache"])
@pytest.mark.parametrize("size", [5, 1500])
def test_entries_that_are_not_admitted_hide_no_other(text, size):
    index = build(dict.fromkeys(range(size), "cleared the main cache"))
    assert index.best(text, lambda number: number >= size - 2) == size - 2
    assert index.best(text, lambda number: False) is None


@pytest.mark.parametrize(("size", "words", "most"), [(100, 20, 16), (100, 130, 16), (8, 9000, 2)])
def test_few_of_many_near_copies_go_before_the_guard(size, words, most, monkeypatch):
    rng = random.Random(5)
    paragraph = rng.choices(WORDS, k=words)
    texts = [" ".join([*paragraph[:9], word * 2, *paragraph[9:]]) for word in WORDS[: size + 1]]
    index, guarded = build(dict(enumerate(texts[1:]))), []
    monkeypatch.setattr(candidates, "disagree", lambda *pair: guarded.append(pair) or disagree(*pair))
    assert index.best(texts[0]) is None
    assert 0 < len(guarded) <= most
    assert index.best("Okay, " + texts[-1]) == size - 1


def test_long_texts_are_scored_as_if_in_one_piece():
    rng = random.Random(6)
    words = rng.choices(WORDS, WEIGHTS, k=5000)
    edited = [word for word in words[300:] if rng.random() > 0.02]
    one, other = " ".join(words), " ".join(edited)
    assert match(one, other, guard=False) == pytest.approx(fuzz.ratio(one, other) / 100, abs=0.001)
    assert match(one, " ".join([*words[:2500], "just", *words[2500:]]))
    assert not match(one, " ".join([*words[:2500], "not", *words[2500:]]))
