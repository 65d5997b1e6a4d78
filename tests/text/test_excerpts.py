import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.text.excerpts import GAP, excerpt, sought

FILLER = "The queue was checked and noted. "


@pytest.mark.parametrize(
    ("text", "query", "wanted"),
    [
        (
            f"{FILLER * 99}Never drain the zebra queue. {FILLER * 99}",
            "zebra queue",
            "Never drain the zebra queue.",
        ),
        (f"{FILLER * 99}Invoices bounced", "invoice", "Invoices bounced"),
        (f"{'word ' * 999}zebra {'word ' * 999}", "zebra", "zebra"),
        (f"{'其他内容与此无关。' * 99}汇率每天更新。{'其他内容与此无关。' * 99}", "汇率", "汇率每天更新。"),
        (f"{'x' * 9999} zebra", "zebra", "zebra"),
        (f"The opening. {FILLER * 99}", "absent", f"The opening. {FILLER}"),
    ],
    ids=["rare word", "end", "no sentences", "Chinese", "no spaces", "no match"],
)
def test_the_passage_that_matched_is_kept(text, query, wanted):
    assert wanted in excerpt(text, sought(query), 120)


def test_matches_that_lie_apart_are_all_kept():
    text = f"Runbook. {FILLER * 50}Zebras wait. {FILLER * 50}Wombats go. {FILLER * 50}"
    assert excerpt(text, sought("wombat zebra"), 60) == "Runbook. … Zebras wait. … Wombats go. …"


def test_a_hits_own_stem_finds_its_word():
    text = f"{FILLER * 50}Die Rechnungen gehen raus. {FILLER * 50}"
    assert "Rechnungen" in excerpt(text, {"rechnung"}, 80)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(["zebra", "yak", "gnu", "word" * 9, " ", " ", ". ", "\n", "。"]), max_size=150),
    st.integers(20, 200),
)
def test_an_excerpt_keeps_to_its_limit_and_to_the_texts_order(words, limit):
    text = "".join(words)
    cut = excerpt(text, sought("zebra yak gnu"), limit)
    assert len(cut) <= limit
    at = 0
    for passage in map(str.strip, cut.split(GAP)):
        at = text.index(passage, at) + len(passage)
