"""Results as a person reads them."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from fleetlore.cli.terminal import counted, plain, print_table, say, warn

if TYPE_CHECKING:
    from fleetlore.models import Forgotten, ListedPartition, Migration, Receipt, Record, Stats


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def duration(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)):
        if seconds % size == 0:
            return counted(int(seconds // size), unit)
    return f"{seconds} seconds"


def show_records(records: Sequence["Record"], own_space: str | None = None) -> None:
    for number, record in enumerate(records):
        if number:
            say()
        say(plain(" · ".join(_heading(record, own_space))), dim=True)
        say(record.text, indent=2)
        for variant in record.variants or ():
            say(f"also: {variant}", indent=2)


def _heading(record: "Record", own_space: str | None) -> list[str]:
    space = getattr(record, "space", None)  # only a hit has one
    credit, written = record.credit, when(record.created_at)
    occurred = when(record.occurred_at or record.created_at)
    parts = [
        record.id,
        record.kind,
        space and space != own_space and f"from {space}",
        written,
        occurred != written and f"occurred {occurred}",
        record.kind == "fact" and record.expires_at and f"expires {when(record.expires_at)}",
        record.agent_id and f"by {record.agent_id}",
        record.team and f"team {record.team}",
        record.pinned and "pinned",
        record.key and f"key {record.key}",
        record.count > 1 and f"seen {record.count} times",
        credit.good + credit.bad > 0 and f"{credit.good:g} good, {credit.bad:g} bad",
        " ".join(f"[{tag}]" for tag in record.tags),
        json.dumps(record.metadata, ensure_ascii=False) if record.metadata else None,
    ]
    return [part for part in parts if part]


def show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        warn(warning)


def show_receipt(receipt: "Receipt | Forgotten") -> None:
    records = counted(receipt.erased, "record")
    if receipt.status == "dry_run":
        say(f"Would erase {records}.")
    elif receipt.status == "complete":
        say(f"Erased {records}. No trace is left in Redis: receipt {receipt.receipt_id}.")
    else:
        say(f"Erased {records}. The cleanup follows. To see it complete:")
        say(f"""fleetlore call get_receipt '{{"receipt_id": "{receipt.receipt_id}"}}'""", indent=2)


def show_partitions(partitions: Sequence["ListedPartition"]) -> None:
    print_table(
        ["name", "status", "records", "ttl", "session", "opened", "erased"],
        (
            [
                each.name,
                each.status,
                f"{each.count}/{each.max_records}",
                duration(each.ttl_seconds),
                each.session_id,
                when(each.opened_at),
                _counts(each.erased),
            ]
            for each in partitions
        ),
    )


def show_stats(stats: "Stats") -> None:
    backlog, migration = stats.backlog, stats.migration
    rows = {
        "Space": stats.space,
        "Records": _counts(stats.records),
        "Learnings": _counts(stats.learnings),
        "Teams": stats.team_learnings and _counts(stats.team_learnings),
        "Erased": _counts(stats.erased),
        "Backlog": f"{counted(backlog.merges, 'merge')}, {counted(backlog.erasures, 'erasure')}",
        "Migration": migration and _progress(migration),
    }
    for label, value in rows.items():
        if value:
            say(f"{label:<11}{plain(value)}")


def _progress(migration: "Migration") -> str:
    records = f"{migration.records_done:,} of {counted(migration.records, 'record')}"
    return f"{counted(migration.steps_left, 'step')} left, at {records}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items()) or "none"
