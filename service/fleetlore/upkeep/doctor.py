"""Examines a deployment: its Redis, its workers and its data."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from fleetlore.errors import FleetloreError
from fleetlore.memory.secrets.auditing import records_with_secrets
from fleetlore.memory.spaces.handlers import migration_of
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from fleetlore.upkeep.health import STUCK_SECONDS, Health, read_health
from fleetlore.upkeep.permissions import refused_commands

Verdict = Literal["ok", "warning", "fault"]
_Judgement = tuple[bool, str, Verdict, str]  # whether it holds, what was seen; if not, the verdict and advice
_MENDING_PASSES = 3


class Finding(BaseModel):
    check: str
    verdict: Verdict
    detail: str


def _finding(check: str, holds: object, detail: str, otherwise: Verdict, advice: str) -> Finding:
    if holds:
        return Finding(check=check, verdict="ok", detail=detail)
    return Finding(check=check, verdict=otherwise, detail=f"{detail}. {advice}")


async def examine(
    store: Store, spaces: Sequence[str], *, rebuild: bool = False, queue: Address | None = None
) -> AsyncIterator[Finding]:
    """Findings about every server and the workers, then about the data of `spaces`."""
    infos = [] if store.address.is_fake else [await store.info(key) for key in store.keys.shards]
    servers = {info.get("run_id"): info for info in infos}
    findings = {(f.check, f.detail): f for info in servers.values() for f in _server_findings(info)}
    for finding in [*findings.values(), *await command_faults(store)]:
        yield finding
    for finding in _health_findings(await read_health(store, queue)):
        yield finding
    for name in spaces:
        try:
            async for finding in _space_findings(Space(store, name), rebuild):
                yield finding
        except FleetloreError as error:
            yield Finding(check=f"space {name}", verdict="fault", detail=error.message)


async def command_faults(store: Store) -> list[Finding]:
    try:
        refused = await refused_commands(store)
    except FleetloreError as error:
        return [Finding(check="commands", verdict="warning", detail=f"not checked. {error.message}")]
    detail = f"Redis refuses this user {', '.join(refused)}. Allow them, as deploy/redis.acl does."
    return [Finding(check="commands", verdict="fault", detail=detail)] if refused else []


def _health_findings(health: Health) -> Iterator[Finding]:
    yield _finding("workers", health.workers, f"{health.workers} alive", "warning", "Run `fleetlore worker`.")
    detail = (
        f"{health.merges} to merge (oldest {health.merge_age_seconds:.0f} s), "
        f"{health.erasures} erasure tasks (oldest {health.erasure_age_seconds:.0f} s)"
    )
    if health.jobs is None:
        yield Finding(check="queue", verdict="fault", detail="It cannot be read. Check FLEETLORE_QUEUE_URL.")
    else:
        detail += f", {health.jobs} jobs (oldest {health.job_age_seconds:.0f} s)"
    advice = "Work is stuck: start workers, or read their logs."
    yield _finding("backlog", health.longest_wait() <= STUCK_SECONDS, detail, "fault", advice)
    if health.scrub_failing:
        detail = (
            "The private Redis cannot rewrite its files, so they hold erased text. Make room on the disk."
        )
        yield Finding(check="scrub", verdict="fault", detail=detail)


def _server_findings(info: dict[str, str]) -> Iterator[Finding]:
    """A managed service leaves fields out of INFO, and an ACL can deny all of it."""
    for check, judge in _SERVER_CHECKS.items():
        try:
            yield _finding(check, *judge(info))
        except (KeyError, ValueError) as error:
            lack = f"no {error.args[0]}" if isinstance(error, KeyError) else "no number"
            detail = f"not checked, since INFO gives {lack}. Look it up in the server's own settings."
            yield Finding(check=check, verdict="warning", detail=detail)


def _version(info: dict[str, str]) -> _Judgement:
    name = "Valkey" if "valkey_version" in info else "Redis"
    version = info[f"{name.lower()}_version"]
    return int(version.partition(".")[0]) >= 7, f"{name} {version}", "fault", "Use 7.0 or later."


def _eviction(info: dict[str, str]) -> _Judgement:
    policy = info["maxmemory_policy"]
    return policy == "noeviction", policy, "fault", "Set maxmemory-policy noeviction."


def _persistence(info: dict[str, str]) -> _Judgement:
    if info["aof_enabled"] != "1":
        advice = "A crash loses every write since the last snapshot. Set appendonly yes."
        return False, "no append-only file", "warning", advice
    if info.get("aof_last_bgrewrite_status") == "err":
        return False, "the append-only file's last rewrite failed", "fault", "Check the disk."
    written = info["aof_last_write_status"]
    return written == "ok", f"append-only file: {written}", "fault", "Check the disk."


def _memory(info: dict[str, str]) -> _Judgement:
    used, limit = int(info["used_memory"]), int(info["maxmemory"])
    detail = f"{used / 2**20:.0f} MiB used, " + (f"of {limit / 2**20:.0f}" if limit else "no limit")
    return not limit or used < 0.9 * limit, detail, "warning", "Writes stop when it is full."


_SERVER_CHECKS = {"version": _version, "eviction": _eviction, "persistence": _persistence, "memory": _memory}


async def _space_findings(space: Space, rebuild: bool) -> AsyncIterator[Finding]:
    if migration := migration_of((await space.run(status())).root):
        detail = (
            f"{migration.steps_left} steps left, and {migration.records_done:,} of {migration.records:,} "
            "records done in this one. Workers finish it, and the space stays in use."
        )
        yield Finding(check=f"migration of {space.name}", verdict="warning", detail=detail)
    yield await _data_finding(space, rebuild)
    if ids := [id async for id in records_with_secrets(space)]:
        detail = (
            f"these records seem to hold one: {' '.join(ids)}. Revoke each secret, and forget its record."
        )
        yield Finding(check=f"secrets in {space.name}", verdict="warning", detail=detail)


async def _data_finding(space: Space, rebuild: bool) -> Finding:
    check, mended = f"space {space.name}", 0
    for _ in range(_MENDING_PASSES if rebuild else 0):
        if not (found := (await audit(space, mend=True)).total()):
            return Finding(check=check, verdict="ok", detail=f"consistent, {mended} mended")
        mended += found
    faults = await audit(space)
    detail = ", ".join(f"{fault}: {count}" for fault, count in faults.most_common()) or "consistent"
    advice = "Export the space, and restore it into a new one." if rebuild else "Run it again with --rebuild."
    return _finding(check, not faults, detail, "fault", advice)
