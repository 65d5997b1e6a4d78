"""Tags and metadata, as a record or a statement holds them."""

from collections.abc import Mapping, Sequence

import orjson

from fleetlore.contract.arguments import Value


def pack_labels(tags: Sequence[str], metadata: Mapping[str, Value] | None = None) -> bytes:
    """Puts a tab between labels and a CR after a field's name. JSON has neither, so Lua can split there."""
    labels = [*map(orjson.dumps, tags)]
    if metadata:
        labels += [
            b"{%b\r:%b}" % (orjson.dumps(name), orjson.dumps(value)) for name, value in metadata.items()
        ]
    return b"\t".join(labels)


def read_labels(packed: bytes) -> tuple[list[str], dict[str, Value]]:
    labels = orjson.loads(b"[%b]" % packed.replace(b"\t", b","))
    tags = len(labels) - packed.count(b"\r")
    return labels[:tags], {name: value for field in labels[tags:] for name, value in field.items()}


def agree(one: Mapping[str, Value], other: Mapping[str, Value]) -> bool:
    """Whether no field has two values. True is not 1 here, as in a filter."""
    return all(repr(other[name]) == repr(value) for name, value in one.items() if name in other)
