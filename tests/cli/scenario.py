"""One scenario that uses every argument of every operation, to be played through any interface."""

import re
from datetime import UTC, datetime

from fleetlore import FleetloreError
from fleetlore.contract.operations import OPERATIONS
from tests.made_up import MadeUp

ID, TIME = re.compile(r"\b[0-9a-z]{14}\b"), re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z| \d\d:\d\d)?")
UNSTEADY = {
    "interface",
    "cursor",
    "next_cursor",
    "merge_age_seconds",
    "erasure_age_seconds",
    "preview",
    "people",
}
NOON = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"  # a zone where no day ends during the scenario
FILTERS = {
    "since": "2020-01-01",
    "until": "2199-01-01T12:00:00",
    "author": "ann",
    "any_tags": ["a,b", "note"],
    "not_tags": ["ci"],
    "where": {"size": {"gte": 2}, "late": True},
}


class Player:
    """Makes calls through one interface, and keeps their outcomes in a form that can be compared."""

    def __init__(self, world, call, received):
        self._world, self._call, self._received = world, call, received
        self._ids = {}
        self.outcomes = []

    async def __call__(self, name, /, refused=None, **arguments):
        try:
            result = await self._call(name, arguments)
        except FleetloreError as error:
            result = {"refused": error.code}
        assert result.get("refused") == refused, name
        if self._received is not None and not refused:
            sent = OPERATIONS[name].parse(arguments)
            arrived = next(given for called, given in reversed(self._received) if called == name)
            for argument in arguments:
                assert arrived[argument] == sent[argument], f"{name} lost {argument}"
        self.outcomes.append((name, self._steady(result)))
        await self._world.drain()
        return result

    def _steady(self, data):
        """Without times and nulls, and with ids numbered as they first appear."""
        if isinstance(data, dict):
            return {
                k: self._steady(v) for k, v in sorted(data.items()) if v is not None and k not in UNSTEADY
            }
        if isinstance(data, list):
            return [self._steady(each) for each in data]
        if isinstance(data, str):
            return ID.sub(
                lambda id: self._ids.setdefault(id[0], f"#{len(self._ids)}"), TIME.sub("TIME", data)
            )
        return data


async def scenario(do):
    ann, person, once = {"agent_id": "ann"}, {"user_id": "pat"}, {"idempotency_key": "once"}
    policy = {
        "learnings_cap": 2,
        "hygiene": "reject",
        "secrets": "reject",
        "timezone": NOON,
        "merge_threshold": 0.85,
        "merge_guard": True,
        "credit_requires_warrant": True,
        "trusted_graders": [],
        "distrusted_graders": ["eve"],
        "exploration": 0,
        "teams": {"all": ["*"]},
        "partition_max_records": 50,
        "partition_ttl_seconds": 3600,
        "idempotency_window_seconds": 600,
        "journal_retention_days": 30,
        "history_limit": 5,
        "tombstone_limit": 500,
        "undo_days": 3,
        "run_retention_days": 9,
        "run_limit": 50,
        "holdout": 0,
        "on_cap": "refuse",
        "rule_trials": 0,
        "change_limit": 900,
        "record_quota": 1000,
        "semantic": False,
        "closed_retention_days": 7,
        "languages": ["en", "de"],
        "rerank": False,
        "partition_records_ceiling": 500,
    }
    await do("configure", **policy, **once)
    await do("get_policy")

    dated = {"metadata": {"size": 2.5, "late": True, "who": "7"}, "occurred_at": "2024-03-01"}
    rules = ["Always page through lists", "Never guess an id"]
    await do("append_learning", learnings=rules, **ann, **once)
    await do("append_learning", learnings=["Always retry twice"], refused="cap_reached", **ann)
    await do("append_learning", replace_with=["Mar 3 sweep: nothing new"], refused="not_a_learning", **ann)
    await do("append_learning", replace_with=[], expected_version=9, refused="version_conflict", **ann)
    old = [rule["id"] for rule in (await do("get_learnings", **ann))["learnings"]]
    await do("append_learning", replace_with=rules[:1], merged_from=[old], expected_version=1, **ann)
    await do("append_learning", learnings=["Always say who you are"], team="all")
    (own,) = (await do("append_learning", learnings=["Never retry a refund"], agent_id="bob"))["ids"]
    await do("share_learning", id=own, team="all", **once)
    await do("get_learnings", team="all")

    fact = {"text": "Staging deploys from Oslo 汇率", "key": "staging", "tags": ["a,b", "c d+"]} | ann | once
    fact |= dated | {"ttl_seconds": 600}
    await do("remember", **fact)
    assert (await do("remember", **fact))["replayed"]
    await do("remember", **fact | {"text": "123"}, refused="idempotency_conflict")
    await do("remember", text=" ", refused="invalid_argument")
    await do("remember", text=MadeUp().github_token(), refused="secret_found")
    current = (await do("remember", text="Staging deploys from Bergen", key="staging", tags=["a,b"]))["id"]
    first = (await do("history", key="staging", as_of="2199-01-01"))["records"][-1]["id"]
    await do("revert", key="staging", to=first, **once)
    await do("revert", key="staging")
    await do("update", id=current, text="Staging deploys from Bodø", keep_credit=True, **once)
    await do("update", id=current, tags=["a,b"], metadata={"size": 1})
    await do("update", id=current, tags=[], if_match="an earlier etag", refused="version_conflict")
    await do("credit", ids=[current, "absent"], outcome="right", weight=2.5, warrant="CI run 7", **once)
    given = await do("credit", ids=[current], outcome="failed", query="where is staging", **person)
    window = {"since": "2020-01-01", "until": "2199-01-01"}
    page = await do("list_verdicts", id=current, limit=1, **window)
    await do("list_verdicts", cursor=page["next_cursor"], grader="ann")
    shown = await do("retract", grader="ann", dry_run=True, **window)
    await do("retract", grader="ann", preview=shown["preview"], **window)
    assert (await do("retract", verdict_ids=[given["verdict_id"]], **once))["retracted"] == 1
    assert (await do("get", id=current))["warrants"]
    await do("get", id="absent", refused="not_found")

    await do("append_journal", text="The staging deploy failed", tags=["ci"], wait=True, **ann, **once)
    merged = await do("append_journal", text="the staging deploy failed!", wait=True, agent_id=7)
    assert merged["status"] == "merged"
    await do("append_journal", text="The staging deploy failed", merge=False, **dated)
    await do("unmerge", id=merged["contribution_id"], **once)

    save = {"title": "Staging", "body": "Deploys on Fridays.", "sensitivity": "normal"} | person | once
    await do("append_checkpoint", **save, log_entry="decision", refused="consent_required")
    await do("set_consent", automatic_saving="on", **person, **once)
    await do("reset_memory", unchanged_since="2199-01-01", **person, **once)
    await do("append_checkpoint", **save, refused="stale_generation")
    save["memory_generation"] = 1
    await do("append_checkpoint", **save, memory_use="read_only", refused="memory_use_denied")
    await do("append_checkpoint", **save, log_entry="decision")
    secret = {"body": "Fears staging.", "sensitivity": "sensitive", "topic": "life", "idempotency_key": "2"}
    await do("append_checkpoint", **save | secret)
    await do("list_users")

    limits = {"max_records": 2, "ttl_seconds": 600, "idle_timeout_seconds": 900}
    await do("open_partition", name="run", session_id="s", **limits, **once)
    await do("open_partition", name="long", max_age_days=2)
    note = {"partition": "run", "tags": ["note"], "session_id": "s"} | ann | dated
    await do("remember_in_partition", text="First staging note", key="k", **note, **once)
    kept = (await do("remember_in_partition", text="Second staging note", **note))["id"]
    assert (await do("remember_in_partition", text="Third staging note", **note))["evicted"]
    await do("list_partitions", cursor="long", limit=1)

    reader = {"query": "staging lists", "partitions": ["run"], "memory_use": "read_only"} | ann | person
    hits = (await do("recall", k=20, include_sensitive=True, **reader))["hits"]
    assert {hit["kind"] for hit in hits} == {"fact", "journal", "learning", "checkpoint", "partition"}
    await do(
        "recall", kinds=["fact"], tags=["a,b"], since="2020-01-01T00:00:00Z", until="2200-01-01T00:00:00Z"
    )
    await do("get_context", max_tokens=1500, run="ticket 7", spaces=["company"], **reader)
    await do("recall", run="ticket 7", spaces=["company"], **reader)
    assert (await do("recall", as_of="2199-01-01", min_relevance=0.01, **FILTERS, **reader))["hits"]
    assert (await do("get_context", tags=["note"], min_relevance=0.01, **FILTERS, **reader))["hits"]
    assert (await do("list_records", partition="run", **FILTERS))["records"]
    page = await do("list_records", partition="run", tags=["note"], limit=1)
    await do("list_records", partition="run", tags=["note"], cursor=page["next_cursor"])
    await do("list_records", kind="checkpoint", include_sensitive=True, **ann, **person)

    await do("report_outcome", run="ticket 7", outcome=0.5, used=[current], warrant="CI run 8", **once)
    await do("get_run", run="ticket 7")
    await do("impact", agent_id="ann", order="harm", limit=0, **window)
    await do("pin_learning", id=own, **once)
    await do("pin_learning", id=own, pinned=False, refused="invalid_argument")

    receipt = (await do("close_partition", name="run", keep=[kept], **once))["receipt_id"]
    await do("get_receipt", receipt_id=receipt)
    await do("remember_in_partition", partition="run", text="Too late", refused="partition_closed")
    await do("close_session", session_id="s", **once)
    await do("tombstones", partition="run", limit=5)
    await do("forget", tag="ci", dry_run=True)
    await do("forget", agent_id="ann", dry_run=True)
    await do("forget", ids=[current], preview=shown["preview"], refused="version_conflict")
    await do("forget_user", preview=shown["preview"], **person, refused="version_conflict")
    await do("forget", ids=[current], **once)
    assert (await do("forget", mentioning=["second STAGING", "a,b"], dry_run=True))["ids"]
    assert (await do("forget_user", mentioning=["Fridays"], dry_run=True, **person))["ids"]
    assert (await do("forget_user", mentioning=["staging note"], **person, **once))["erased"] == 3

    await do("remember", text="Staging is gone", key="staging", agent_id="eve")
    shown = await do("rollback", agent_id="eve", dry_run=True, **window)
    assert (await do("rollback", agent_id="eve", preview=shown["preview"], **window, **once))["erased"] == 1

    items = [{"operation": "remember", "arguments": {"text": "In a batch"}}]
    await do("batch", operations=items, **once)
    page = await do("changes", limit=3)
    await do("changes", cursor=page["next_cursor"], limit=2, wait_seconds=1)
    await do("stats")
    await do("list_spaces")
    await do("drop_space", **once)
    assert (await do("recall"))["hits"] == []
