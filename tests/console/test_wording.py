import pytest

from fleetlore.console.wording import duration, visible, waited


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (0.25, "0.25 seconds"),
        (59.5, "59.5 seconds"),
        (90, "1 minute 30 seconds"),
        (3570, "59 minutes 30 seconds"),
        (36 * 3600, "1 day 12 hours"),
        (604_801, "7 days 1 second"),
    ],
)
def test_a_duration_is_exact(seconds, said):
    assert duration(seconds) == said


def test_a_wait_is_cut_and_never_rounded_up():
    assert [waited(seconds) for seconds in (0.9, 7199.9, 86_459)] == [
        "under a second",
        "1 hour 59 minutes",
        "1 day",
    ]


def test_a_name_shows_what_a_browser_would_hide():
    names = ["bob ", " a  b c", "a\tb", "bo\u200bb", "Zoë 李"]
    assert [*map(visible, names)] == ["bob␣", "␣a␣␣b c", "a\\tb", "bo\\u200bb", "Zoë 李"]
