from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.text.periods import named_in

NOW = datetime(2031, 5, 14, 15, 30)  # a Wednesday


def spans(query):
    named = named_in(query, lambda: NOW)
    return named.spans if named else []


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("What broke today?", "2031-05-14", "2031-05-15"),
        ("Yesterday's outage", "2031-05-13", "2031-05-14"),
        ("the day before yesterday", "2031-05-12", "2031-05-13"),
        ("last night", "2031-05-13T17:00", "2031-05-14T07:00"),
        ("this week", "2031-05-12", "2031-05-19"),
        ("last week", "2031-05-05", "2031-05-12"),
        ("last weekend", "2031-05-10", "2031-05-12"),
        ("last month", "2031-04-01", "2031-05-01"),
        ("last quarter", "2031-01-01", "2031-04-01"),
        ("last year", "2030-01-01", "2031-01-01"),
        ("in the last week", "2031-05-07", "2031-05-14T15:31"),
        ("over the past three days", "2031-05-11", "2031-05-14T15:31"),
        ("the last 24 hours", "2031-05-13T15:30", "2031-05-14T15:31"),
        ("3 days ago", "2031-05-11", "2031-05-12"),
        ("a month ago", "2031-04-01", "2031-05-01"),
        ("on Monday", "2031-05-12", "2031-05-13"),
        ("last Wednesday", "2031-05-07", "2031-05-08"),
        ("in March 2031", "2031-03-01", "2031-04-01"),
        ("in May", "2031-05-01", "2031-06-01"),
        ("in December", "2030-12-01", "2031-01-01"),
        ("last May", "2030-05-01", "2030-06-01"),
        ("in 2029", "2029-01-01", "2030-01-01"),
        ("Q2 2030", "2030-04-01", "2030-07-01"),
        ("on 3rd of Feb, 2030", "2030-02-03", "2030-02-04"),
        ("Sept. 9, 2030", "2030-09-09", "2030-09-10"),
        ("on April 2", "2031-04-02", "2031-04-03"),
        ("errors 2031-04-02.", "2031-04-02", "2031-04-03"),
        ("2031-04", "2031-04-01", "2031-05-01"),
        ("since Monday", "2031-05-12", "2031-05-14T15:30"),
        ("after March 2031", "2031-04-01", "2031-05-14T15:30"),
        ("before 2030", "1970-01-02", "2030-01-01"),
        ("between February and April 2029", "2029-02-01", "2029-05-01"),
        ("between May 30 and June 2, 2029", "2029-05-30", "2029-06-03"),
        ("between yesterday and 3 days ago", "2031-05-11", "2031-05-14"),
        ("since March 3 until March 10", "2031-03-03", "2031-03-11"),
        ("after January and before April 2030", "2030-02-01", "2030-04-01"),
        ("March 3-5", "2031-03-03", "2031-03-06"),
        ("from March 3 to 5, 2030", "2030-03-03", "2030-03-06"),
        ("in March of last year", "2030-03-01", "2030-04-01"),
        ("last year in March", "2030-03-01", "2030-04-01"),
        ("on Monday, March 3", "2031-03-03", "2031-03-04"),
        ("on 5 May at noon", "2031-05-05", "2031-05-06"),
        ("2031-03-04T14:00:00-05:00", "2031-03-04", "2031-03-05"),
        ("the last two weeks of March", "2031-03-01", "2031-04-01"),
        ("the last 3 days of logs", "2031-05-11", "2031-05-14T15:31"),
        ("the last week of August 2030", "2030-08-01", "2030-09-01"),
    ],
)
def test_a_phrase_names_a_time(query, start, end):
    assert spans(query) == [(datetime.fromisoformat(start), datetime.fromisoformat(end))]


@pytest.mark.parametrize(
    "query",
    [
        "May I deploy?",
        "port 2022",
        "it times out after 2000 ms",
        "step 2 may fail",
        "the last deploy",
        "backup-2031-04-02.tar",
        "31 February 2031",
        "a message from Jan",
        "runs on Mondays",
        "the market in marketing",
    ],
)
def test_other_words_name_none(query):
    assert spans(query) == []


WORDS = "last past the 999 29 0 years weeks ago february 2031 1900 in between and since before 2031-13-40 q4"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_words_are_read_without_error(words):
    assert len(spans(" ".join(words))) <= 3
