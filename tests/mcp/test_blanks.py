"""Models that fill in every argument, and the schemas that their vendors demand."""

import jsonschema
import pytest
from pydantic import BaseModel

from fleetlore.errors import InvalidArgument
from fleetlore.server.tools.catalog import TOOLS
from fleetlore.server.tools.lenient import Lenient
from fleetlore.server.tools.schemas import declared, input_schema
from tests.behaviour.support import recalled, texts

# What Gemini's `Schema` and OpenAI's strict mode have in common.
KEYWORDS = {"type", "description", "enum", "minimum", "maximum", "items"}
BLANKS = {"string": "", "array": [], "integer": 0, "number": 0, "boolean": False}
RULES = ["Always page lists", "Never guess an id"]


def filled_in(tool, **meant):
    """Every argument, as strict mode makes a model send them: a stated default, or else a blank."""
    parameters, given = tool.operation.signature.parameters, {}
    for name, schema in tool.input_schema["properties"].items():
        if name not in tool.input_schema.get("required", ()):
            blank = "none" if "enum" in schema else BLANKS[schema["type"]]
            if default := parameters[name].default:
                assert f"default: {default}.".lower() in schema["description"].lower()
            given[name] = default or blank
            jsonschema.validate(given[name], schema)
    return given | meant


async def call(memory, tool, **given):
    return await getattr(memory, tool)(**TOOLS[tool].mend(given))


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_a_schema_keeps_to_what_every_vendor_takes(tool):
    assert tool.input_schema.keys() <= {"type", "properties", "required"}
    for schema in tool.input_schema["properties"].values():
        while schema:
            assert schema.keys() <= KEYWORDS
            assert schema["type"] in BLANKS
            assert all(schema.get("enum", ()))
            schema = schema["items"] if schema["type"] == "array" else None


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_filling_in_every_argument_means_the_same_as_leaving_them_out(tool):
    needed = dict.fromkeys(tool.input_schema.get("required", ()), "x")
    samples = {"outcome": "good", "sensitivity": "normal"}
    needed = tool.mend(needed | {name: samples[name] for name in samples.keys() & needed})
    assert tool.operation.parse(tool.mend(filled_in(tool, **needed))) == tool.operation.parse(needed)


def test_an_object_is_asked_for_as_text_and_taken_either_way():
    class Arguments(BaseModel):
        where: dict[str, int] | None = None

    schemas = declared(Arguments)
    assert input_schema(schemas)["properties"]["where"]["type"] == "string"
    assert (
        Lenient(schemas)({"where": '{"a": 1}'})
        == Lenient(schemas)({"where": {"a": 1}})
        == {"where": {"a": 1}}
    )


@pytest.mark.parametrize("blank", ["", " ", "null", "None", "undefined", "N/A", "<none>", "nil", '""'])
async def test_a_placeholder_is_no_key_tag_warrant_or_idempotency_key(memory, blank):
    for text in ("The boiler is in the cellar", "null"):
        saved = await call(memory, "remember", text=text, key=blank, tags=[blank], idempotency_key=blank)
    await call(memory, "credit", ids=[saved.id], outcome="good", warrant=blank)
    record = await memory.get(saved.id)
    assert (record.text, record.key, record.tags, record.credit.good_warranted) == ("null", None, [], 0)
    assert len(await recalled(memory)) == 2
    assert texts((await call(memory, "recall", query="null", since=blank)).hits) == ["null"]


async def test_the_sdk_takes_a_key_at_its_word(memory):
    assert (await memory.get((await memory.remember("Means no value", key="null")).id)).key == "null"
    with pytest.raises(InvalidArgument):
        await memory.recall(since="")


async def test_a_blank_never_clears_the_learnings(memory):
    tool = TOOLS["append_learning"]
    for rule in RULES:
        await call(memory, tool.name, **filled_in(tool, learnings=[rule]))
    for blanks in (filled_in(tool), {"replace_with": "none"}, {"replace_with": [""]}):
        with pytest.raises(InvalidArgument):
            await call(memory, tool.name, **blanks)
    assert texts((await memory.get_learnings()).learnings) == RULES
    replaced = await call(memory, tool.name, **filled_in(tool, replace_with=RULES[:1], expected_version=2))
    assert (replaced.count, (await call(memory, tool.name, replace_with=[])).count) == (1, 0)


async def test_forget_takes_the_one_way_that_is_filled_in(memory):
    await memory.remember("Kept")
    await memory.remember("Erased", tags=["old"])
    await call(memory, "forget", **filled_in(TOOLS["forget"], tag="old"))
    assert await recalled(memory) == ["Kept"]


async def test_sent_alone_an_empty_list_or_object_takes_a_records_labels_away(memory):
    saved = await memory.remember("Kept", tags=["old"], metadata={"n": 1})
    await call(memory, "update", **filled_in(TOOLS["update"], id=saved.id, text="Corrected"))
    assert (await memory.get(saved.id)).tags == ["old"]
    await call(memory, "update", id=saved.id, text=None, tags=[])
    await call(memory, "update", id=saved.id, metadata="{}")
    record = await memory.get(saved.id)
    assert (record.tags, record.metadata) == ([], {})
