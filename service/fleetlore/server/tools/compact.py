"""Results for a model's context: each thing once, and long texts cut to the passage that matched."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from fleetlore.text.excerpts import excerpt, sought

Data = dict[str, Any]

LIMIT = 24_000  # characters, which leaves room for the message around them
_LONGEST_TEXT, _SHORTEST_TEXT = 1200, 100
_MOST_TOKENS = 5500
_RECORD_LISTS = ("hits", "records", "learnings", "contributions", "statements")
_FEW = {"variants": 3, "agents": 10, "tags": 20}
_SAID_ELSEWHERE = ("title", "body", "matched_terms", "credit_factor", "closeness")


def bounded(arguments: Data) -> Data:
    """The arguments, asking for no more than a result can hold."""
    asked = arguments.get("max_tokens")
    too_many = isinstance(asked, int | float) and asked > _MOST_TOKENS
    return arguments | {"max_tokens": _MOST_TOKENS} if too_many else arguments


def compact_text(tool: str, arguments: Mapping[str, Any], data: Data) -> str:
    if tool == "get_context":
        return str(data["prompt"])
    if data.get("replayed") is False:
        del data["replayed"]
    if data.get("current"):
        del data["current"]
    if data.get("warnings") == []:
        del data["warnings"]
    whole: Data = {}
    if tool == "get":
        data = _lean(data)
        whole["text"] = data.pop("text")
        for part in data.get("contributions") or data.get("statements", ()):
            data.pop("variants", None)
            if part["text"] == whole["text"]:
                del part["text"]
    name = next((name for name in _RECORD_LISTS if name in data), None)
    # Rules are read to be rewritten, so they are cut only as a last resort.
    are_rules = name == "learnings"
    if name:
        query = sought(arguments.get("query") or "")
        terms = [query.union(record.get("matched_terms", ())) for record in data[name]]
        data[name] = [
            _lean(each if arguments.get("spaces") else each | {"space": None}) for each in data[name]
        ]
        limit = LIMIT if are_rules else max(_SHORTEST_TEXT, min(_LONGEST_TEXT, LIMIT // max(len(terms), 1)))
        while limit >= _SHORTEST_TEXT:
            for record, wanted in zip(data[name], terms, strict=True):
                _cut(record, wanted, limit)
            limit = 0 if _fits(data, are_rules) else limit * 3 // 4
    while not _fits(data, are_rules) and (lists := [v for v in data.values() if isinstance(v, list) and v]):
        longest = max(lists, key=lambda items: len(_json(items)))
        data["omitted"] = data.get("omitted", 0) + (dropped := len(longest) // 10 + 1)
        del longest[-dropped:]
    return _json(data | whole)


def _lean(record: Data) -> Data:
    """Without what is empty, usual, or said by another field."""
    usual = {
        "count": 1,
        "last_seen_at": record.get("occurred_at") or record.get("created_at"),
        "occurred_at": record.get("created_at"),
        "agents": [record.get("agent_id")],
        "relevance": record.get("score"),
        "learned": 0,
        "explored": False,
    }
    lean = {
        name: _rounded(name, value)
        for name, value in record.items()
        if value not in ([], {}, usual.get(name)) and name not in _SAID_ELSEWHERE
    }
    if credit := {name: n for name, n in lean.pop("credit", {}).items() if n and name != "mean"}:
        lean["credit"] = credit
    if provenance := lean.get("provenance"):
        lean["provenance"] = {name: provenance[name] for name in provenance if name not in ("agent_id", "at")}
    return lean


def _rounded(name: str, value: Any) -> Any:
    if name.endswith("_at") and "." in value:
        return value.partition(".")[0] + "Z"
    return round(value, 3) if isinstance(value, float) else value


def _cut(record: Data, terms: Collection[str], limit: int) -> None:
    for name, most in _FEW.items():
        if len(record.get(name, ())) > most:
            record[name], record["excerpt"] = record[name][:most], True
    if len(record.get("text", "")) > limit:
        record["text"], record["excerpt"] = excerpt(record["text"], terms, limit), True
    if any(len(variant) > limit for variant in record.get("variants", ())):
        record["variants"], record["excerpt"] = [excerpt(v, terms, limit) for v in record["variants"]], True


def _fits(data: Data, generously: bool) -> bool:
    """As a JSON string in a message. Outside ASCII a character costs more tokens, so its escape counts."""
    return len(json.dumps(_json(data), ensure_ascii=not generously)) <= LIMIT


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
