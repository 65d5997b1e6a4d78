"""Importing a file again brings back nothing that was erased, whatever its line had become."""

from tests.behaviour.support import listed, recalled
from tests.made_up import MadeUp
from tests.transfer.helpers import dump, load, reasons, saved, write_lines


def of_two_users(path):
    return write_lines(
        path, {"results": [{"id": u, "memory": "Is vegetarian", "user_id": u} for u in ("ann", "zoe")]}
    )


async def test_a_statement_of_another_fact_stays_erased(world, memory, tmp_path):
    path = of_two_users(tmp_path / "mem0.json")
    await load(world, path)
    for user in ("ann", "zoe"):
        await memory.forget_user(user)
        assert "erased" in str(reasons(await load(world, path)))
        assert await recalled(memory, tags=[f"user:{user}"]) == []
    await load(world, path, again=True)
    assert await recalled(memory, tags=["user:zoe"]) == ["Is vegetarian"]


async def test_a_line_that_repeated_a_record_stays_erased_with_it(world, memory, tmp_path):
    (id,) = (await memory.append_learning(learnings=["Always knock"])).ids
    path = saved(tmp_path, "- Always knock\n", "lessons.md")
    assert (await load(world, path, agent_id="bot")).known == 1
    await memory.forget([id])
    assert not (await load(world, path, agent_id="bot")).added


async def test_it_needs_no_tombstone_and_holds_after_a_restore(world, memory, tmp_path):
    await memory.configure(tombstone_limit=1)
    path = saved(tmp_path, "- Builds use pnpm\n- Staging is in Oslo\n", "MEMORY.md")
    await load(world, path)
    await memory.forget([record.id for record in await listed(memory)])
    await dump(world, tmp_path / "backup")
    await load(world, tmp_path / "backup", space="copy")
    for space in ("default", "copy"):
        assert not (await load(world, path, space=space)).added


async def test_a_line_that_was_taken_before_redaction_is_not_taken_twice(world, memory, tmp_path):
    path = saved(tmp_path, f"- Deploy with {MadeUp().github_token()}\n", "MEMORY.md")
    await memory.configure(secrets="warn")
    await load(world, path)
    await memory.configure(secrets="redact")
    assert not (await load(world, path)).added
