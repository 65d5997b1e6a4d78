"""`impact` as a person reads it. Where a figure cannot be known, it says why and what to turn on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fleetlore.cli.terminal import counted, print_table, say

if TYPE_CHECKING:
    from fleetlore.models import Impact, Lift, Policy, RecordEffect

_DAYS = 14
_TEXT = 60  # characters


def show_lack(impact: "Impact", is_narrowed: bool) -> None:
    """For when no run has an outcome."""
    if impact.runs:
        say(f"{counted(impact.runs, 'named run')}, but no outcome that counts. Report each as it ends:")
        say("fleetlore outcome ticket-812 good", indent=2)
        say("The policy may also ask for a warrant, or for a trusted grader.")
    elif is_narrowed:
        say("No named run is kept for that agent or time.")
    else:
        say("No named run is kept, so nothing can be measured. Name a run's reads, and report how it ended:")
        say("fleetlore context the export is stuck --run ticket-812", indent=2)
        say("fleetlore outcome ticket-812 good", indent=2)


def show_impact(impact: "Impact", policy: "Policy", texts: Mapping[str, str], order: str) -> None:
    say(f"{counted(impact.runs, 'run')}, {impact.reported:,} reported. Success: {_share(impact.success)}.\n")
    if impact.lift:
        _show_lift(impact.lift, policy)
    elif policy.holdout:
        say("Whether memory helps is not known yet: that takes reported runs both with it and without it.")
        say(f"The policy holds out {policy.holdout * 100:g}% of named runs.")
    else:
        say("Whether memory helps is not known: no run goes without it. To hold out a tenth of named runs:")
        _show_setting("holdout", 0.1)
    say()
    days = impact.by_day[-_DAYS:]
    print_table(
        ["day", "runs", "reported", "success"],
        ([day.day, f"{day.runs:,}", f"{day.reported:,}", _share(day.success)] for day in days),
    )
    if earlier := len(impact.by_day) - len(days):
        say(f"--json also has {counted(earlier, 'earlier day')}.")
    if impact.records:
        _show_records(impact.records, policy, texts, order)


def _show_lift(lift: "Lift", policy: "Policy") -> None:
    verdict = "helps" if lift.low > 0 else "harms" if lift.high < 0 else None
    say(f"Memory {verdict}." if verdict else "Whether memory helps is not clear yet.", bold=True)
    interval, held_out = _interval(lift.low, lift.high), counted(lift.held_out, "run")
    say(f"Lift: {_points(lift.value)} points of success (95% interval {interval}), with {held_out} held out.")
    if not verdict and policy.holdout:
        say("The interval includes 0. It narrows as more runs are reported.")
    elif not verdict:
        say("The interval includes 0, and no more runs are being held out. To narrow it:")
        _show_setting("holdout", 0.1)


def _show_records(
    records: list["RecordEffect"], policy: "Policy", texts: Mapping[str, str], order: str
) -> None:
    say(f"\nRecords, the likeliest to {order} first, in points of success:")
    print_table(
        ["id", "kind", "shown", "effect", "95% interval", "verdict", "text"],
        (
            [each.id, each.kind, f"{each.shown:,}", *_measures(each), _cut(texts.get(each.id))]
            for each in records
        ),
    )
    others = [each for each in records if each.kind != "learning"]
    if any(each.effect is not None for each in others):
        say("Only a rule's effect comes from trials. Any other compares like runs, which is no experiment.")
    if any(each.effect is None for each in others):
        say("A record's effect is unknown until some like runs have seen it and others have not.")
    if any(each.kind == "learning" and each.effect is None for each in records):
        say("A rule's effect is unknown until runs with and without it are reported, or if it is pinned.")
        if not policy.rule_trials:
            say("To leave each unpinned rule out of a fifth of named runs:")
            _show_setting("rule_trials", 0.2)


def _measures(record: "RecordEffect") -> list[str | None]:
    if record.effect is None or record.low is None or record.high is None:
        return [None, None, "unknown"]
    verdict = "helps" if record.low > 0 else "harms" if record.high < 0 else "unclear"
    return [_points(record.effect), _interval(record.low, record.high), verdict]


def _show_setting(name: str, value: float) -> None:
    say(f"""fleetlore call configure '{{"{name}": {value}}}'""", indent=2)


def _share(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _points(difference: float) -> str:
    return f"{difference * 100:+z.1f}"


def _interval(low: float, high: float) -> str:
    return f"{_points(low)} to {_points(high)}"


def _cut(text: str | None) -> str | None:
    return f"{text[: _TEXT - 3]}..." if text and len(text) > _TEXT else text
