"""A space's root hash: its policy, and where it stands."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import orjson

from fleetlore.contract.policy import Policy
from fleetlore.store import formats
from fleetlore.store.keys import escape
from fleetlore.store.values import Decoded, pairs

_POLICY_FIELDS = frozenset(name.encode() for name in Policy.model_fields)


# Every script reads the whole root, so these lie apart: see `lists.py`.
LISTS = ("trusted_graders", "distrusted_graders", "teams")


class Setting(NamedTuple):
    name: str
    value: bytes
    names: str | None  # of a list, between spaces, since scripts decode no JSON


@dataclass(slots=True)
class Root(Decoded):
    policy: Policy  # without its lists
    lists: int  # when they last changed
    epoch: int
    born: bytes | None
    salt: bytes  # of the markers that stand for secrets; empty until the first is made
    records: int
    skew: int  # how far the space's time is ahead of Redis's clock
    is_used: bool
    is_restoring: bool
    is_ending: bool  # a restore in place may begin the next epoch at any moment
    has_outcomes: bool  # some run has been reported
    steps: int  # of migration, that are done
    analyzer: int
    migrating: str | None  # the cursor of the step that is under way
    migrated: int  # how many records that step has passed
    earlier_languages: list[tuple[str, ...]]  # those that records may still be indexed by

    @classmethod
    def from_reply(cls, raw: list[bytes]) -> Self:
        found = dict(pairs(raw))
        return cls(
            policy=_policy(tuple(item for item in found.items() if item[0] in _POLICY_FIELDS)),
            lists=int(found.get(b"lists", 0)),
            epoch=int(found.get(b"epoch", 0)),
            born=found.get(b"born"),
            salt=found.get(b"salt", b""),
            records=int(found.get(b"records", 0)),
            skew=int(found.get(b"skew", 0)),
            is_used=b"clock" in found,
            has_outcomes=b"outcomes" in found,
            is_restoring=b"restoring" in found,
            is_ending=b"replacing" in found,
            steps=int(found.get(b"steps", 0)),
            analyzer=int(found.get(b"analyzer", formats.ANALYZER)),
            migrating=found[b"migrating"].decode() if b"migrating" in found else None,
            migrated=int(found.get(b"migrated", 0)),
            earlier_languages=[
                tuple(orjson.loads(each)) for each in found.get(b"earlier_languages", b"").split()
            ],
        )


@lru_cache(maxsize=256)
def _policy(chosen: tuple[tuple[bytes, bytes], ...]) -> Policy:
    return Policy(**{name.decode(): orjson.loads(value) for name, value in chosen})


def settings_for(changes: dict[str, Any]) -> list[Setting]:
    """Policy values as Redis holds them."""
    return [
        Setting(name, orjson.dumps(value), f" {' '.join(map(escape, value))} " if name in LISTS else None)
        for name, value in changes.items()
    ]
