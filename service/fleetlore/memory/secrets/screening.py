"""What a write's arguments hold, and what becomes of them under each policy."""

import hmac
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fleetlore.errors import SecretFound
from fleetlore.store.root import Root
from fleetlore.text.secrets.finding import CARD, Secret, find_secrets, may_hold_secret

# These say who acts, or on what. A verdict's query is never stored.
_UNSCREENED = frozenset({"id", "ids", "agent_id", "user_id", "run", "idempotency_key", "query"})
# Later calls must give these as they were: a marker in a partition's name would keep it from being closed.
_NAMES = frozenset({"name", "partition", "session_id", "team"})
_MOST_NAMED = 10
_CONSEQUENCES = {
    "warn": "This space stores it as written, for others to read. If it is real, forget it and revoke it.",
    "redact": "This space stores a marker in its place.",
    "reject": "This space refuses new writes that hold one.",
}


class Finding(NamedTuple):
    argument: str
    sort: str

    def __str__(self) -> str:
        return f"{self.argument}: it seems to hold a secret ({self.sort})"


def findings(arguments: Mapping[str, Any]) -> list[Finding]:
    """Each sort of secret in each argument, once."""
    found: list[Finding] = []
    given = {name: value for name, value in arguments.items() if value and name not in _UNSCREENED}
    if not may_hold_secret("\n".join([v if type(v) is str else _joined(v) for v in given.values()])):
        return found
    for name, value in given.items():
        for text, label in _texts(value, _label(name, arguments)):
            found += [Finding(name, secret.sort) for secret in find_secrets(text, label)]
    return list(dict.fromkeys(found))


def warnings(found: list[Finding], root: Root) -> list[str]:
    consequence = _CONSEQUENCES.get(root.policy.secrets)
    return [f"{each}. {consequence}" for each in found[:_MOST_NAMED]] if consequence else []


def refusal(found: list[Finding], root: Root) -> SecretFound | None:
    policy = root.policy.secrets
    refused = [
        each for each in found if policy == "reject" or (policy == "redact" and each.argument in _NAMES)
    ]
    if not (refused := refused[:_MOST_NAMED]):
        return None
    return SecretFound(
        f"{'; '.join(map(str, refused))}. Nothing was saved. Leave the secret out, or say where it is kept.",
        {"found": [each._asdict() for each in refused]},
    )


def redacted(arguments: Mapping[str, Any], found: list[Finding], salt: bytes) -> dict[str, Any]:
    """The arguments that hold a secret, with a marker for each."""
    names = {each.argument for each in found} - _NAMES
    return {name: _redacted(arguments[name], _label(name, arguments), salt) for name in names}


def _joined(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "\n".join(map(str, [*value, *value.values()])) if isinstance(value, dict) else ""


def _label(name: str, arguments: Mapping[str, Any]) -> str:
    return (name == "text" and arguments.get("key")) or ""


def _written(value: object) -> object:
    """A whole number as its digits, which may be a card's."""
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else value


def _texts(value: object, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield value, label
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, label)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield name, ""
            yield from _texts(_written(each), name)


def _redacted(value: Any, label: str, salt: bytes) -> Any:
    if isinstance(value, list):
        return [_redacted(each, label, salt) for each in value]
    if isinstance(value, dict):
        return {_redacted(name, "", salt): _redacted(each, name, salt) for name, each in value.items()}
    if not isinstance(text := _written(value), str) or not (secrets := find_secrets(text, label)):
        return value
    parts, position = [], 0
    for secret in secrets:
        parts += [text[position : secret.start], _marker(text, secret, salt)]
        position = secret.end
    return "".join(parts) + text[position:]


def _marker(text: str, secret: Secret, salt: bytes) -> str:
    """The same for one secret in one space, and for no other. Without the salt, a guess cannot be tested.

    It ends in a number because the journal never merges entries whose numbers differ.
    """
    value = text[secret.start : secret.end]
    if secret.sort == CARD:
        value = "".join(filter(str.isdigit, value))
    number = int.from_bytes(hmac.digest(salt, value.encode(errors="replace"), "sha256")) % 10**12
    return f"[redacted-{secret.sort.lower().replace(' ', '-')}-{number:012}]"
