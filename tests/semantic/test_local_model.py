"""The real ONNX model, which is downloaded on first use."""

import pytest
from huggingface_hub import hf_hub_download

from fleetlore.search.semantic.embedding.local import LocalModel

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def files():
    LocalModel(MODEL)
    return [
        hf_hub_download(MODEL, name, local_files_only=True) for name in ("tokenizer.json", "onnx/model.onnx")
    ]


@pytest.mark.parametrize("by", ["name", "folder"])
async def test_it_finds_a_paraphrase_and_nothing_unrelated(real_world, files, monkeypatch, tmp_path, by):
    if by == "folder":
        (tmp_path / "tokenizer.json").symlink_to(files[0])
        (tmp_path / "model.onnx").symlink_to(files[1])
        monkeypatch.setenv("FLEETLORE_EMBEDDING_MODEL", str(tmp_path))
    memory = real_world.connect()
    await memory.configure(semantic=True)
    for text in ("My automobile will not start", "Invoices are due in thirty days", "long " * 9000):
        await memory.remember(text)
    await real_world.drain()
    assert [hit.text for hit in (await memory.recall("car trouble")).hits] == ["My automobile will not start"]
    assert (await memory.recall("volcanoes of Iceland")).hits == []


@pytest.mark.parametrize("broken", [[], ["tokenizer.json", "model.onnx"], ["model.onnx"]])
async def test_a_broken_folder_leaves_recall_lexical(
    real_world, files, monkeypatch, tmp_path, caplog, broken
):
    for name in broken:
        (tmp_path / name).write_text("rubbish")
    if "tokenizer.json" not in broken:
        (tmp_path / "tokenizer.json").symlink_to(files[0])
    monkeypatch.setenv("FLEETLORE_EMBEDDING_MODEL", str(tmp_path))
    memory = real_world.connect()
    await memory.configure(semantic=True)
    await memory.remember("red car")
    await real_world.drain()
    recalled = await memory.recall("car")
    assert (recalled.why_lexical, len(recalled.hits)) == ("model_unavailable", 1)
    assert str(tmp_path) in caplog.text
