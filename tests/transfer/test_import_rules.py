"""A rule keeps the heading, lead-in and code that it needs, in a lessons file or a rule file."""

import pytest

from fleetlore import errors
from fleetlore.transfer import ImportFormat, Lessons
from tests.transfer.helpers import listed, load, reasons, saved, texts

SCOPED = {
    "a heading": ("## Never\n- Force a push\n## Git\n- Rebase", ["Never: Force a push", "Rebase"]),
    "a title": ("# Things to avoid\n- Global state", ["Things to avoid: Global state"]),
    "a heading further up": (
        "## Don’ts\n### Git\n- Amend\n## Style\n- Wrap it",
        ["Don’ts: Git: Amend", "Wrap it"],
    ),
    "prose two headings down": ("## Forbidden\n### Git\nAmending.", ["Forbidden: Git\nAmending."]),
    "emphasis and no-break spaces": ("## __Out\xa0of\xa0scope__\n- Billing", ["Out of scope: Billing"]),
    "a sign": ("## ❌\n- Amend", ["❌: Amend"]),
    "German": ("## Niemals\n- Logs löschen", ["Niemals: Logs löschen"]),
    "Chinese": ("## 禁止事项\n- 删除日志", ["禁止事项: 删除日志"]),
    "a condition": ("## When CI is red\n- Revert", ["When CI is red: Revert"]),
    "a lead-in": ("Do not:\n\n- Amend\n- Squash", ["Do not: Amend", "Do not: Squash"]),
    "a lead-in in any language": ("Usifanye hivi:\n1. Futa", ["Usifanye hivi: Futa"]),
    "a whole sentence": ("Avoid all of these.\n- Globals", ["Avoid all of these: Globals"]),
    "a lead-in right under a list": ("Do:\n- Test\nDon't:\n- Guess", ["Do: Test", "Don't: Guess"]),
    "a line in bold": ("**Never**\n- Guess\n\n**Style**\n- Wrap it", ["Never: Guess", "Wrap it"]),
    "an underlined heading": (
        "Never\n=====\n- Guess\n\nAvoid\n---\n- Haste",
        ["Never: Guess", "Avoid: Haste"],
    ),
    "a bullet as a lead-in": ("- Never:\n- Guess\n- Always:\n- Test", ["Never: Guess", "Always: Test"]),
    "a list under a number": ("1. Skip these:\n- Lint\n2. Test", ["Skip these: Lint", "Test"]),
    "a list after its opposite": ("**Never**\n- Guess\nAlways\n- Test", ["Never: Guess", "Test"]),
    "a topic that only looks like one": ("## Components\n- Test", ["Test"]),
    "lines in bold after a lead-in": (
        "Do not:\n\n**Git**\n- Amend\n\n**Files**\n- Edit",
        ["Do not: Amend", "Do not: Edit"],
    ),
    "a long lead-in": (f"{'It is old. ' * 20}You must not:\n- Guess", ["You must not: Guess"]),
    "a nested list": ("- Never:\n  - Guess\n- Test", ["Never:\n- Guess", "Test"]),
    "a table": ("## Banned\n| Tool |\n|---|\n| ftp |", ["Banned: Tool: ftp"]),
    "a bullet that forbids by itself": ("## Things to avoid\n- Never guess", ["Never guess"]),
    "a list after other prose": ("Never:\n- Guess\n\nMore came.\n\n- Test", ["Never: Guess", "Test"]),
    "code under a step": (
        "## Reset\n1. Stop it\n2. Then run:\n\n```sh\npurge\n```\n3. Start it",
        ["Stop it", "Reset: Then run:\n```sh\npurge\n```", "Start it"],
    ),
    "code under prose": ("- Test\n\nTo lint, run:\n\n    make lint", ["Test", "To lint, run:\nmake lint"]),
    "a terminal's colours": ("- Test\n\x1b[1;31m- Lint\x1b[0m", ["Test", "Lint"]),
    "colour codes": (
        "- Use the palette\n- #ff0000 is for errors\n- `#0f0`: success\n-\xa0#00f is for links",
        ["Use the palette", "#ff0000 is for errors", "`#0f0`: success", "#00f is for links"],
    ),
}
PLAIN = {
    "a rule a line": ("Keep it short.\nName units\nUse tabs", ["Keep it short.", "Name units", "Use tabs"]),
    "in lower case": ("use tabs\nname units", ["use tabs", "name units"]),
    "wrapped": (
        "Whatever happens, never\nForce a push or\namend.\nTest first.",
        ["Whatever happens, never Force a push or amend.", "Test first."],
    ),
    "under a heading": ("## Style\nUse tabs.\nName units.", ["Use tabs.", "Name units."]),
    "under a prohibition": ("## Never\nGuess.\nAmend.", ["Never: Guess.", "Never: Amend."]),
    "after a lead-in": ("Never:\nGuess\nAmend\n\nUse tabs", ["Never: Guess", "Never: Amend", "Use tabs"]),
    "spaced after a lead-in": ("Do not\n\nGuess\n\nAmend", ["Do not: Guess", "Do not: Amend"]),
    "after a caption": (
        "Forbidden actions\nEditing the lock file",
        ["Forbidden actions: Editing the lock file"],
    ),
    "after the opposite": ("Don'ts\nGuess\nDo\nTest", ["Don'ts: Guess", "Do: Test"]),
    "after a rule that forbids": ("Never use var\nUse const", ["Never use var", "Use const"]),
    "beside bullets": (
        "You write Go.\n\nKey Principles\n- Test first\nError handling\n- Wrap errors\nKeep all of it short.",
        ["You write Go.", "Test first", "Wrap errors", "Keep all of it short."],
    ),
    "beside markup": ("@AGENTS.md\n\n<rules>\n\nTest first\n\n</rules>", ["Test first"]),
    "with labels": ("Context: a shop.\nRule: test first.", ["Context: a shop.", "Rule: test first."]),
}


async def learned(world, path, **options):
    memory = world.connect()
    await memory.configure(hygiene="off")
    await load(world, path, agent_id="bot", **options)
    again = await load(world, path, agent_id="bot", **options)
    assert not again.added
    return [each.text for each in (await memory.get_learnings(agent_id="bot")).learnings]


@pytest.mark.parametrize(("text", "rules"), SCOPED.values(), ids=SCOPED)
async def test_a_lesson_keeps_what_it_needs_for_its_meaning(real_world, tmp_path, text, rules):
    assert await learned(real_world, saved(tmp_path, text, "lessons.md")) == rules


@pytest.mark.parametrize(("text", "rules"), PLAIN.values(), ids=PLAIN)
async def test_a_rule_file_needs_no_bullets(real_world, tmp_path, text, rules):
    assert await learned(real_world, saved(tmp_path, text, ".cursorrules")) == rules


@pytest.mark.parametrize(
    "name", ["AGENTS.md", "CLAUDE.md", "go.mdc", ".windsurfrules", "lessons.md", "piped"]
)
async def test_rules_are_told_by_their_files_name_or_their_wording(real_world, tmp_path, name):
    path = saved(tmp_path, "Always name the units.\nNever log a body.\n", name)
    assert await learned(real_world, path) == ["Always name the units.", "Never log a body."]


@pytest.mark.parametrize("format", ["bullets", "headings", "rules", "notes", "daily"])
async def test_no_format_reverses_a_prohibition(real_world, tmp_path, format):
    path = saved(tmp_path, "## Never\n- Guess\n\n## Git\n**Avoid**\n- Amending\n", "2024-03-02.md")
    await load(real_world, path, format=ImportFormat(format), lessons=Lessons.FACTS)
    assert await texts(real_world.connect()) == ["Never: Guess", "Avoid: Amending"]


async def test_a_rule_outlives_code_that_is_too_long_but_a_lead_in_does_not(real_world, tmp_path):
    code = f"```\n{'x ' * 1500}\n```\n"
    path = saved(tmp_path, f"- Always test\n{code}- Then run:\n{code}", "lessons.md")
    assert list(reasons(await load(real_world, path, agent_id="bot"))) == [2, 5]
    assert await learned(real_world, path) == ["Always test"]


async def test_a_bullet_that_was_stored_bare_is_named_and_not_added_again(world, memory, tmp_path):
    await load(world, saved(tmp_path, "- Push to main\n"), agent_id="bot")
    (bare,) = (await memory.get_learnings()).learnings
    path = saved(tmp_path, "## Never\n- Push to main\n")
    summary = await load(world, path, agent_id="bot")
    assert (summary.added, summary.known) == ({}, 1)
    assert f"Forget {bare.id}" in summary.notes[0]
    await memory.forget([bare.id])
    assert "erased" in reasons(await load(world, path, agent_id="bot"))[2]
    await load(world, path, agent_id="bot", again=True)
    assert [each.text for each in (await memory.get_learnings()).learnings] == ["Never: Push to main"]
    summary = await load(world, path, agent_id="bot")
    assert (summary.known, summary.skipped, summary.notes) == (1, [], [])


@pytest.mark.parametrize(
    "matter",
    [
        "---\n# for the editor\nglobs: *.go # all\n\n# - old\nalwaysApply: true\n---",
        "\n---\ntags: # two\n# first\n- a\n- b\n...",
        '---\n"name": x\nglobs: [\n  a\n]\n---',
        '+++\ntitle = "x"\n+++',
    ],
)
async def test_front_matter_may_have_comments(real_world, tmp_path, matter):
    summary = await load(real_world, saved(tmp_path, f"{matter}\n- Ola owns the mill\n", "MEMORY.md"))
    assert [(fact.text, fact.tags) for fact in await listed(real_world.connect())] == [
        ("Ola owns the mill", [])
    ]
    assert summary.notes == ["Blocks of front matter, which are left out: 1"]


@pytest.mark.parametrize("name", ["MEMORY.md", "USER.md"])
async def test_what_stands_between_section_signs_is_one_note(real_world, tmp_path, name):
    text = "Task: see § 4\n§\nResult: fine\n\nand cheap\n § \n- Ola\n§\nNever:\n- guess\n§\nBo\n§\n"
    await load(real_world, saved(tmp_path, text, name))
    assert await texts(real_world.connect()) == [
        "Task: see § 4",
        "Result: fine\nand cheap",
        "Ola",
        "Never:\n- guess",
        "Bo",
    ]


@pytest.mark.parametrize(
    ("text", "lessons"), [('{"text": "Ran"}', Lessons.FACTS), ('[{"memory": "Tea"}]', Lessons.LEARNINGS)]
)
async def test_as_is_refused_where_it_cannot_be_obeyed(real_world, tmp_path, text, lessons):
    with pytest.raises(errors.InvalidArgument, match="--as is for"):
        await load(real_world, saved(tmp_path, text), lessons=lessons, agent_id="bot")
    assert not real_world.contents()
