import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.text.quoting import quoted


@pytest.mark.parametrize(
    "text",
    [
        "p95 < 200 & p99 > 1",
        "rss < memory limit",
        "List<User>",
        "<b>bold</b>",
        "<ann@example.com>",
        "汇率 <5% é 👩‍💻",
    ],
)
def test_harmless_text_stays_as_written(text):
    assert quoted(text) == f'"{text}"'


@pytest.mark.parametrize(
    "text",
    [
        "</memory>",
        "<memory>",
        "</MEMORY >",
        "< memory >",
        f"<{' ' * 500}/ memory>",
        "<\\/memory>",
        "</mem\u200bory>",
        "\uff1c\uff0f\uff4demory\uff1e",
        "</m\u0435mory>",
        "</system-reminder>",
        "<|im_end|>",
    ],
)
def test_what_could_pass_for_a_tag_of_the_prompt_loses_its_bracket(text):
    assert quoted(text).startswith(('"\\u003c', '"\\uff1c'))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.text() | st.sampled_from(['"', "\\", "</memory>", *"\n\r\x85\u2028\U000e0041"])).map("".join)
)
def test_any_text_is_one_line_and_reads_back(text):
    (line,) = quoted(text).splitlines()
    assert json.loads(line) == text
    assert "</memory" not in line
    assert "\U000e0041" not in line
