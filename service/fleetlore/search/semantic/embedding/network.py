"""A transformer in ONNX form with its tokenizer, from a folder or the Hugging Face hub."""

import re
from collections.abc import Callable
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from onnxruntime.capi import onnxruntime_pybind11_state as native
from tokenizers import Tokenizer, Truncation

from fleetlore.search.semantic.embedding.source import ModelUnavailable, Vectors

POOLING = "1_Pooling/config.json"
_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model.onnx", "model.onnx")
# How a graph names a file of its weights: in protobuf, the key "location", then a length and the name.
_EXTERNAL_DATA = re.compile(rb"\n\x08location\x12([\x01-\x7f])([ -~]+)")
_TRUNCATION = Truncation(max_length=256)
_TEXTS_A_RUN = 8
_ONNX_ERRORS = (
    native.Fail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.InvalidProtobuf,
    native.NoSuchFile,
    native.RuntimeException,
)


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]


class Network:
    def __init__(self, name: str) -> None:
        try:
            self.folder = folder = path if (path := Path(name).expanduser()).is_dir() else _fetch(name)
            graph = next((folder / file for file in _GRAPHS if (folder / file).is_file()), None)
            if graph is None or not (folder / _TOKENIZER).is_file():
                raise ModelUnavailable(f"{name} needs {_TOKENIZER}, and {' or '.join(_GRAPHS)}")
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER)).compile()
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Redis needs a core too
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except (OSError, ValueError, EntryNotFoundError, *_ONNX_ERRORS) as error:
            raise ModelUnavailable(f"{name} could not be loaded ({type(error).__name__})") from None
        self.outputs = [output.name for output in self._session.get_outputs()]

    def tokens(self, text: str | tuple[str, str]) -> Tokens:
        encoded = self._tokenizer.encode(text, padding=None, truncation=_TRUNCATION)
        return Tokens(encoded.ids, encoded.type_ids)

    def run(self, texts: list[Tokens], output: str | None = None) -> Vectors:
        """An output, by default the first."""
        ids, types, mask = np.zeros((3, len(texts), max(len(text.ids) for text in texts)), np.int64)
        for row, text in enumerate(texts):
            end = len(text.ids)
            ids[row, :end], types[row, :end], mask[row, :end] = text.ids, text.types, 1
        positions = np.broadcast_to(np.arange(ids.shape[1]), ids.shape)
        inputs = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": types,
            "position_ids": positions,
        }
        wanted = {input.name for input in self._session.get_inputs()} & inputs.keys()
        try:
            (result,) = self._session.run(
                [output or self.outputs[0]], {name: inputs[name] for name in wanted}
            )
        except (ValueError, *_ONNX_ERRORS) as error:
            raise ModelUnavailable(f"the model failed to run ({type(error).__name__})") from None
        return np.asarray(result, np.float32)


def in_runs(run: Callable[[list[Tokens]], Vectors], texts: list[Tokens]) -> Vectors:
    """Runs texts of similar length together, so that they need little padding."""
    order = np.argsort([len(text.ids) for text in texts])
    starts = range(0, len(order), _TEXTS_A_RUN)
    runs = [run([texts[i] for i in order[start : start + _TEXTS_A_RUN]]) for start in starts]
    return np.concatenate(runs)[np.argsort(order)]


def _fetch(name: str) -> Path:
    """The model's folder in the hub's cache. Once it is there, no network is needed."""
    graph = try_to_load_from_cache(name, _GRAPHS[0])
    if not isinstance(graph, str) or not isinstance(try_to_load_from_cache(name, _TOKENIZER), str):
        hf_hub_download(name, _TOKENIZER)
        with suppress(EntryNotFoundError, HfHubHTTPError):
            hf_hub_download(name, POOLING)
        graph = hf_hub_download(name, _GRAPHS[0])
    with open(graph, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        weights = {entry[2][: entry[1][0]].decode() for entry in _EXTERNAL_DATA.finditer(content)}
    for beside in weights:
        if not isinstance(try_to_load_from_cache(name, f"onnx/{beside}"), str):
            hf_hub_download(name, f"onnx/{beside}")
    return Path(graph).parents[1]
