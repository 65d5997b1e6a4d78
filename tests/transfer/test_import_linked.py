"""An index brings the files that it links to, and a folder its rule files."""

import pytest

from fleetlore.store.space import Space
from fleetlore.transfer.importing import import_folder
from fleetlore.transfer.options import Options
from tests.transfer.helpers import load, saved, texts

INDEX = """\
- [Kiln](kiln.md#heat) and [again](./kiln.md), [here](MEMORY.md)
- [Yard](topics/the%20yard.md)
- [Gone](gone.md), [Above](../above.md), [Alias](alias.md), [Site](https://example.com/a.md)
"""


@pytest.fixture
def home(tmp_path):
    saved(tmp_path, INDEX, "home/MEMORY.md")
    saved(tmp_path, "The kiln is hot. See [more](other.md).\n", "home/kiln.md")
    saved(tmp_path, "- The yard floods\n", "home/topics/the yard.md")
    saved(tmp_path, "zebra\n", "home/other.md")
    (tmp_path / "home/alias.md").symlink_to(saved(tmp_path, "zebra\n", "above.md"))
    return tmp_path / "home"


async def test_an_index_brings_the_files_of_its_own_folder(world, memory, home):
    summary = await load(world, home / "MEMORY.md")
    assert {name: each.added for name, each in summary.linked.items()} == {
        "kiln.md": {"fact": 1},
        "topics/the yard.md": {"fact": 1},
    }
    assert [note.split()[3] for note in summary.notes] == ["gone.md", "../above.md", "alias.md"]
    assert "The yard floods" in await texts(memory)
    assert not world.holds("zebra")
    assert [each.known for each in (await load(world, home / "MEMORY.md")).linked.values()] == [1, 1]


async def test_a_linked_file_that_is_refused_is_named(real_world, home):
    saved(home, "PK\x03\x04", "kiln.md")
    summary = await load(real_world, home / "MEMORY.md")
    assert (summary.incomplete, list(summary.linked)) == (True, ["topics/the yard.md"])
    assert "Unpack" in summary.notes[-1]


@pytest.mark.parametrize("agent_id", ["bot", None])
async def test_a_folder_brings_linked_files_and_an_agents_rules(real_world, home, agent_id):
    rules = {".cursor/rules/go.mdc", ".cursorrules", "AGENTS.md"}
    for name in rules:
        saved(home, "Always test first.\n", name)
    summary = await import_folder(Space(real_world.store, "default"), home, Options(agent_id=agent_id))
    assert set(summary.files) == {"MEMORY.md", "kiln.md", "topics/the yard.md", *(rules if agent_id else ())}
    assert set(summary.left_out) == {"alias.md", "other.md", *(() if agent_id else rules)}
