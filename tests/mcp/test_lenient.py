"""Arguments as models really send them."""

import pytest

from fleetlore.errors import InvalidArgument
from fleetlore.server.tools.catalog import TOOLS


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        ("recall", {"tags": '["a", "b"]'}, {"tags": ["a", "b"]}),
        ("recall", {"tags": "a, b"}, {"tags": ["a, b"]}),
        ("recall", {"tags": "123"}, {"tags": ["123"]}),
        ("recall", {"tags": "null", "k": "null"}, {"tags": None, "k": None}),
        ("recall", {"k": " 5 "}, {"k": 5}),
        ("recall", {"includeSensitive": "true"}, {"include_sensitive": True}),
        ("recall", {"kinds": "Fact"}, {"kinds": ["fact"]}),
        ("recall", {"kinds": '["FACT", "Journal"]'}, {"kinds": ["fact", "journal"]}),
        ("recall", {"memoryUse": "readOnly"}, {"memory_use": "read_only"}),
        ("recall", {"agentID": 7, "agent_id": None}, {"agent_id": 7}),
        ("recall", {"agent_id": "007", "agentId": "007"}, {"agent_id": "007"}),
        ("credit", {"weight": "0.5", "outcome": "-1"}, {"weight": 0.5, "outcome": "-1"}),
        ("append_learning", {"replaceWith": "[]"}, {"replace_with": []}),
        ("append_learning", {"learnings": "[CI] Retry once"}, {"learnings": ["[CI] Retry once"]}),
        ("append_checkpoint", {"sensitivity": "DO_NOT_SAVE"}, {"sensitivity": "do_not_save"}),
        ("append_checkpoint", {"logEntry": "Decision"}, {"log_entry": "decision"}),
    ],
)
def test_a_form_with_one_meaning_is_mended(tool, given, meant):
    assert TOOLS[tool].mend(given) == meant


@pytest.mark.parametrize("text", ["123", "true", "nullable", '["a"]', '{"a": 1}', '"quoted"', " Padded "])
async def test_text_stays_text(memory, text):
    saved = await memory.remember(**TOOLS["remember"].mend({"text": text, "key": text, "agent_id": text}))
    record = await memory.get(saved.id)
    assert (record.text, record.key, record.agent_id) == (text, text, text)


@pytest.mark.parametrize(
    ("tool", "given", "name"),
    [
        ("recall", {"tags": '["a", "b"'}, "tags"),
        ("recall", {"tags": "['a', 'b']"}, "tags"),
        ("recall", {"tags": "[a, b]"}, "tags"),
        ("recall", {"tags": "[1, 2]"}, "tags"),
        ("recall", {"k": True}, "k"),
        ("recall", {"k": "2.5"}, "k"),
        ("recall", {"k": "ten"}, "k"),
        ("recall", {"kinds": "facts"}, "kinds"),
        ("recall", {"include_sensitive": "maybe"}, "include_sensitive"),
        ("recall", {"user_id": "ann", "userId": "bo"}, "user_id"),
        ("recall", {"topK": 3}, "topK"),
        ("remember", {"text": None}, "text"),
        ("recall", {"memory_use": "none"}, "memory_use"),
        ("append_learning", {"replace_with": ""}, "replace_with"),
    ],
)
def test_the_rest_is_refused_by_name(tool, given, name):
    with pytest.raises(InvalidArgument, match=rf"^{name}\b"):
        TOOLS[tool].operation.parse(TOOLS[tool].mend(given))
