"""A person's export holds what `forget_user` erases."""

from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat
from fleetlore.transfer.export import export_person
from tests.transfer.helpers import dump, read_lines


async def test_it_has_their_queries_on_runs_and_verdicts_and_nobody_elses(world, memory, tmp_path):
    async def exported(user):
        await export_person(Space(world.store, "default"), tmp_path / "out", ExportFormat.BACKUP, user, [])
        found = read_lines(tmp_path / "out")
        return {each["type"]: each["query_hashes"] for each in found if "query_hashes" in each}

    fact = await memory.remember("The gate opens at dawn")
    await memory.using(user_id="zoe").recall("gate", run="hers")
    await memory.using(user_id="zoe").credit([fact.id], "good", query="gate")
    await memory.using(user_id="ann").recall("dawn", run="another's")
    await memory.recall("opens", run="nobody's")
    backup = read_lines(await dump(world, tmp_path / "backup"))
    hers = next(each["query_hashes"] for each in backup if each["type"] == "run")
    (verdict,) = next(each["credit"]["verdicts"] for each in backup if each["type"] == "fact")
    assert await exported("zoe") == {"run": hers, "verdict": verdict["query_hashes"]}
    assert await exported("default") == {}
    await memory.forget_user("zoe")
    assert await exported("zoe") == {}
