"""Local models in the shapes that people publish, as tiny graphs that look each token up in a table."""

import json
import shutil

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from fleetlore.search.semantic.embedding import network
from fleetlore.search.semantic.embedding.local import LocalModel
from fleetlore.search.semantic.embedding.source import ModelUnavailable

TABLE = np.random.default_rng(0).normal(size=(30522, 4)).astype(np.float32)
CLS, SEP, RED, CAR, DAYS = 101, 102, 2417, 2482, 2420


def message(*fields):
    """Protobuf, from pairs of a field's number and its value."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        value = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(value)) + value

    return b"".join(field(*pair) for pair in fields)


def write_model(folder, table=TABLE, pooling=None, takes_best=False):
    """The table goes in a file of its own. The numbers are those of onnx.proto."""
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx/weights.bin").write_bytes(table.tobytes())
    place = message((1, "location"), (2, "weights.bin"))
    weights = message(*((1, size) for size in table.shape), (2, 1), (8, "table"), (13, place), (14, 1))
    nodes = [message((1, "table"), (1, "input_ids"), (2, "rows" if takes_best else "out"), (4, "Gather"))]
    if takes_best:
        axes, flat = message((1, "axes"), (8, 1), (20, 7)), message((1, "keepdims"), (3, 0), (20, 2))
        nodes.append(message((1, "rows"), (2, "out"), (4, "ReduceMax"), (5, axes), (5, flat)))
    ids, out = (
        message((1, n), (2, message((1, message((1, t)))))) for n, t in (("input_ids", 7), ("out", 1))
    )
    graph = message(*((1, node) for node in nodes), (2, "tiny"), (5, weights), (11, ids), (12, out))
    (folder / "onnx/model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"), folder)
    if pooling is not None:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return str(folder)


ROWS = TABLE[[CLS, RED, CAR, SEP]]


@pytest.mark.parametrize(
    ("pooling", "vector"),
    [
        (None, ROWS.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, ROWS[0]),
        ({"pooling_mode_max_tokens": True}, ROWS.max(axis=0)),
        ({"pooling_mode_lasttoken": True}, ROWS[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, np.arange(1, 5) @ ROWS / 10),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, ROWS.sum(axis=0) / 2),
        ({"pooling_mode": "lasttoken"}, ROWS[-1]),
        ({"pooling_mode": ["mean", "cls"]}, [*ROWS.mean(axis=0), *ROWS[0]]),
    ],
)
def test_a_model_is_pooled_as_its_settings_say(tmp_path, pooling, vector):
    model = LocalModel(write_model(tmp_path, pooling=pooling))
    assert model.embed(["a longer text, for which the other is padded", "red car"], 1)[1] == pytest.approx(
        vector, abs=1e-5
    )


def test_an_unknown_pooling_or_missing_weights_make_it_unavailable(tmp_path):
    with pytest.raises(ModelUnavailable, match="pooling"):
        LocalModel(write_model(tmp_path, pooling={"pooling_mode": "median"}))
    (tmp_path / "onnx/weights.bin").unlink()
    with pytest.raises(ModelUnavailable, match="could not be loaded"):
        LocalModel(str(tmp_path))


def test_the_files_that_a_graph_names_are_downloaded_with_it(tmp_path, monkeypatch):
    write_model(tmp_path / "hub")
    repository = tmp_path / "cache/models--team--tiny"
    for folder in ("blobs", "refs", "snapshots/abc/onnx"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs/main").write_text("abc")

    def download(name, file):
        """As the hub's client does, it links the file's name to a blob."""
        if not (source := tmp_path / "hub" / file).is_file():
            raise EntryNotFoundError(file)
        link = repository / "snapshots/abc" / file
        link.symlink_to(shutil.copy(source, repository / "blobs" / file.encode().hex()))
        return str(link)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(network, "hf_hub_download", download)
    for _ in ("downloaded", "cached"):
        assert LocalModel("team/tiny").embed(["red car"], 1)[0] == pytest.approx(ROWS.mean(axis=0))
        shutil.rmtree(tmp_path / "hub", ignore_errors=True)


@pytest.mark.parametrize("kind", ["cross-encoder", "embedder", "missing"])
async def test_a_local_cross_encoder_reranks(real_world, tmp_path, monkeypatch, kind):
    table = np.full((len(TABLE), 1), -5, np.float32)
    table[DAYS] = 5
    if kind != "missing":
        write_model(tmp_path, table, takes_best=kind == "cross-encoder")
    monkeypatch.setenv("FLEETLORE_RERANK_MODEL", str(tmp_path))
    memory = real_world.connect()
    await memory.configure(rerank=True)
    await memory.remember("Refund policy", agent_id="a")
    await memory.remember("A refund takes five days by our policy, " + "and so on " * 400, agent_id="b")
    recalled = await memory.recall("refund policy")
    assert recalled.reranked == ("days" in recalled.hits[0].text) == (kind == "cross-encoder")
