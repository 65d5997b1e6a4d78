"""One state machine over every write. After each step, the store must hold what `model.py` does.

At some point the agent eve goes astray, and a second model then follows what everyone else does. After her
rollback, the store must hold what that one does.
"""

import asyncio
import copy
import itertools
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from datetime import UTC, date, datetime, time
from pathlib import Path

import pytest
import uvloop
from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from fleetlore.errors import CapReached, ConsentRequired, InvalidArgument, PartitionClosed, StaleGeneration
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback.handlers import present
from fleetlore.store.records import moment
from fleetlore.store.space import Space
from fleetlore.transfer.export import export
from fleetlore.transfer.restore import restore
from fleetlore.transfer.source import open_source
from fleetlore.upkeep.audit import audit
from tests.behaviour.model import TEAM, Model, Said, agree, labels
from tests.behaviour.support import DAY, HOUR, ids, listed, make_it_midday
from tests.world import FakeWorld

LEARNINGS_CAP, PARTITION_CAP = 3, 2
AGENTS, USERS, PARTITIONS, KEYS = ["ann", "bo", "eve"], ["cyd", "dia"], ["p", "q"], ["k", "l"]
RUNS = ["first", "second"]
WORDS = ["apple", "violin", "harbour"]

agents, users, partitions, words = map(st.sampled_from, ([*AGENTS, "eve"], USERS, PARTITIONS, WORDS))
keys, tags = st.sampled_from([None, None, "k", *KEYS]), st.sampled_from(["red", "blue", "user:cyd"])
tag_sets = st.frozensets(tags, max_size=2)
metadatas = st.sampled_from([(), (), (("plan", "gold"),), (("plan", "tin"),), (("site", "oslo"),)])
days, lifetimes = st.sampled_from([None, None, 1, 2]), st.sampled_from([None, None, None, 1, 2])
picks, latest = st.integers(0, 12), st.integers(0, 1)
statements = st.lists(st.tuples(agents, tag_sets, metadatas, days, lifetimes), min_size=1, max_size=3)
lines = st.lists(st.tuples(agents, tag_sets), min_size=1, max_size=3)
corrections = {
    "agent": st.one_of(agents, st.sampled_from(["eve", "max", None])),
    "word": st.one_of(st.none(), words),
    "changes": st.fixed_dictionaries({}, optional={"tags": tag_sets, "metadata": metadatas}),
    "keep_credit": st.booleans(),
}
rules = {
    "agent": agents,
    "words": st.lists(words, min_size=1, max_size=4),
    "replace": st.booleans(),
    "team": st.booleans(),
    "merge": st.one_of(st.none(), picks),
}
retagging = st.fixed_dictionaries({"tags": tag_sets})
pins = {"n": picks, "agent": st.sampled_from(["ann", "eve", "eve", None]), "pinned": st.booleans()}
ON_ANY = {
    "update": st.builds(dict, n=latest, **corrections),
    "credit": st.builds(dict, agent=agents, chosen=st.tuples(latest), weight=st.sampled_from([-1, 2])),
}
CONTESTS = {
    "a key": ON_ANY
    | {
        "remember": st.builds(dict, statements=statements, text=words, key=st.just("k")),
        "revert": st.builds(dict, n=picks, agent=agents),
    },
    "a fact": ON_ANY | {"remember": st.builds(dict, statements=statements, text=words, key=st.none())},
    "its labels": {
        "remember": st.builds(dict, statements=statements, text=st.just("apple"), key=st.none()),
        "update": st.builds(dict, n=st.just(0), **corrections | {"word": st.none(), "changes": retagging}),
    },
    "an entry": ON_ANY | {"append_journal": st.builds(dict, lines=lines, text=words, wait=st.booleans())},
    "a list": ON_ANY
    | {
        "append_learning": st.builds(dict, **rules),
        "share_learning": st.builds(dict, n=picks, agent=agents),
        "pin_learning": st.builds(dict, **pins),
    },
}


def noon_of(day):
    return day and datetime.combine(date(2024, 3, 10 * day), time(12), UTC)


def text_for(kind, word):
    return f"Always check the {word}" if kind == "learning" else word


def row(said):
    return said.agent_id, frozenset(said.tags), tuple(sorted(said.metadata.items()))


class Fleet(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.model, self.clean = world, Model(), None
        self.runner, self.cleanup = asyncio.Runner(loop_factory=uvloop.new_event_loop), AsyncExitStack()
        self.run(self.cleanup.enter_async_context(world))
        self.memory, self.space = world.connect(), Space(world.store, "default")
        self.sent, self.ids, self.serials = [], ["unknown"], itertools.count(1)
        self.loose = set()  # texts that may rightly stand in several records
        self.run(make_it_midday(self.memory))
        limits = {"partition_max_records": PARTITION_CAP, "partition_ttl_seconds": HOUR}
        self.run(
            self.memory.configure(learnings_cap=LEARNINGS_CAP, teams={TEAM: ["*"]}, undo_days=30, **limits)
        )

    def run(self, call):
        self.is_checked = False
        return self.runner.get_loop().run_until_complete(call)

    def teardown(self):
        with self.runner:
            try:
                if sys.exception():
                    return
                if self.clean:
                    self.roll_eve_back()
                    self.the_store_holds_what_the_model_does()
                self.run(self.world.drain())
                assert not self.run(audit(self.space))
                assert self.run(self.world.unowned_keys()) == []
            finally:
                self.run(self.cleanup.aclose())

    def write(self, operation, *arguments, agent=None, **options):
        """Sends a write with a key of its own, and keeps it for a replay."""
        method, key = getattr(self.memory.using(agent_id=agent), operation), str(next(self.serials))
        result = self.run(method(*arguments, **options, idempotency_key=key))
        note(f"    {agent} {operation} {arguments} {options} -> {result.model_dump(exclude_defaults=True)}")
        self.sent.append((lambda: method(*arguments, **options, idempotency_key=key), options))
        return result

    def erase(self, operation, *arguments, **options):
        """Its dry run must say what it then does."""
        preview = self.run(getattr(self.memory, operation)(*arguments, **options, dry_run=True))
        receipt = self.write(operation, *arguments, **options)
        self.run(self.world.drain())
        receipt = self.run(self.memory.get_receipt(receipt.receipt_id))
        assert (receipt.status, receipt.erased) == ("complete", preview.erased)
        return preview, receipt

    def models(self, agent):
        """Those in which an agent's act happens."""
        return [self.model, self.clean] if self.clean and agent != "eve" else [self.model]

    def is_astray(self, agent):
        return self.clean and agent == "eve"

    def said(self, agent, *fields):
        return Said(agent, next(self.serials), *fields)

    def pick(self, n):
        """An id that was given out, the latest ones first. Its record may be gone."""
        return self.ids[-1 - n % len(self.ids)]

    def live(self, n, **fields):
        found = self.model.where(**fields)
        return found[-1 - n % len(found)] if found else None

    # Writing

    @rule(statements=statements, text=words, key=keys)
    def remember(self, statements, text, key):
        for statement in statements:
            self.state(text, key, *statement)

    def state(self, text, key, agent, tags, metadata, day, lifetime):
        same = self.model.where(kind="fact", key=key, text=text, is_past=False)
        if self.clean and not self.can_be_replayed(agent, same, lifetime):
            return
        said = self.said(agent, tags, metadata, day, lifetime and self.model.day + lifetime)
        options = {
            "metadata": dict(metadata),
            "occurred_at": noon_of(day),
            "ttl_seconds": lifetime and lifetime * DAY - HOUR,
        }
        saved = self.write("remember", text, key, sorted(tags), agent=agent, **options)
        if not all(record.agrees_with(metadata) for record in same):
            self.loose.add(text)
        elif same and (key or text not in self.loose):
            assert saved.status == "already_known"
        assert (saved.status == "already_known") == (saved.id in ids(same))
        self.ids.append(saved.id)
        assert saved.current == self.model.remember(saved.id, text, key, said)
        if self.clean and agent != "eve":
            known, before = self.clean.records.get(saved.id), key and self.clean.current(key)
            is_other = known and (known.text != text or not known.agrees_with(metadata))
            id = f"{saved.id} as {text}" if is_other else saved.id
            first = self.model.records[saved.id].said[0].serial
            if before and not known and (before.text, before.said[0].serial) == (text, first):
                id = before.id  # her correction took that value's id, and a rollback gives it back
            self.clean.remember(id, text, key, said)
            if (
                before
                and before.id != id
                and before.text == text
                and before.agrees_with(metadata)
                and not known
            ):
                self.repeats.append((before.id, id))

    def can_be_replayed(self, agent, same, lifetime):
        if agent == "eve":  # a statement that she lets expire is gone for good
            return not (lifetime and any(record.by("eve") for record in same))
        # To repeat her correction of a key, or her labels, is to build on what she did.
        clean = [(record, self.clean.records.get(record.id)) for record in same]
        return all(
            not known
            or (
                labels(known.said)[1] <= labels(record.said)[1]
                and (known.text == record.text or not known.key)
            )
            for record, known in clean
        ) and not any(record.key and record.worded > self.astray_from for record in same)

    @rule(n=picks, agent=agents)
    def revert(self, n, agent):
        value = self.live(n, kind="fact", is_past=True)
        if not value or (self.clean and agent != "eve" and not self.is_untouched(value, is_past=False)):
            return
        assert self.write("revert", value.key, value.id, agent=agent).id == value.id
        for model in self.models(agent):
            model.revert(value.id)

    @rule(lines=lines, text=words, wait=st.booleans())
    def append_journal(self, lines, text, wait):
        for agent, tags in lines:
            saved, said = (
                self.write("append_journal", text, sorted(tags), wait=wait, agent=agent),
                self.said(agent, tags),
            )
            self.ids.append(saved.contribution_id)
            for model in self.models(agent):
                model.add(saved.contribution_id, "journal", text, said)

    @precondition(lambda self: any(record.entry for record in self.model.records.values()))
    @rule(n=picks)
    def unmerge(self, n):
        merged = [record for record in self.model.records.values() if record.entry]
        record = merged[n % len(merged)]
        assert self.write("unmerge", record.id).entry_id == record.entry
        self.loose.add(record.text)
        if self.clean and record.id in self.clean.records:
            self.clean.records[record.id].entry = None

    @rule(n=picks, **corrections)
    def update(self, n, agent, word, changes, keep_credit):
        named = self.live(n, is_past=False)
        if not named or named.kind == "checkpoint" or not (word or changes):
            return
        own = [each for each in self.model.parts(named) if each.by(agent)]
        record, text = own[0] if own else named, word and text_for(named.kind, word)
        if record.kind in ("journal", "learning"):
            changes = {name: value for name, value in changes.items() if name == "tags"}
        if (
            not (text or changes)
            or len(own) > 1
            or (self.clean and not self.can_be_undone(agent, record, text, changes))
        ):
            return
        options = {name: sorted(value) if name == "tags" else dict(value) for name, value in changes.items()}
        self.loose |= {record.text, text}
        try:
            result = self.write("update", named.id, text, agent=agent, keep_credit=keep_credit, **options)
        except InvalidArgument:  # another record says this already
            assert self.model.where(kind=record.kind, text=text, key=None, owner=record.owner)
            return
        self.ids += filter(None, [result.superseded, result.id])
        serial = next(self.serials)
        for model in self.models(agent):
            model.update(record.id, agent, serial, result, text, keep_credit, **changes)

    def is_untouched(self, record, **fields):
        known = self.clean.records.get(record.id)
        return (
            known
            and (known.text, known.said) == (record.text, record.said)
            and not (fields == {} and known.is_past != record.is_past)
        )

    def can_be_undone(self, agent, record, text, changes):
        known = self.clean.records.get(record.id)
        if (
            agent == "eve"
        ):  # an author's new words erase the old ones, and a statement that leaves stays apart
            is_author = record.by("eve") and known and not (record.kind == "fact" and record.key)
            return not (is_author and (text or "metadata" in changes))
        if len(self.model.parts(record)) > 1 or record.entry or not known or known.text != record.text:
            return False
        if text and record.kind == "learning" and not self.is_list_untouched(record.owner):
            return False
        # Others may relabel what she has relabelled, but not what she has a part in.
        is_same = [said.serial for said in known.said] == [said.serial for said in record.said]
        return self.is_untouched(record) or (
            is_same and not text and changes.keys() == {"tags"} and not record.key
        )

    @rule(**rules)
    def append_learning(self, agent, words, replace, team, merge):
        owner, rules = TEAM if team else agent, [text_for("learning", word) for word in words]
        arguments = {"replace_with" if replace else "learnings": rules, "team": TEAM if team else None}
        stored = {record.text: record for record in self.model.where(kind="learning", owner=owner)}
        if self.clean and agent != "eve" and not self.is_list_untouched(owner):
            return
        if len(after := dict.fromkeys(rules if replace else [*stored, *rules])) > LEARNINGS_CAP:
            with pytest.raises(CapReached):
                self.write("append_learning", agent=agent, **arguments)
            return
        source = None
        if replace and merge is not None and stored:  # its credit goes to the first of the new list
            source = [*stored.values()][merge % len(stored)]
            arguments["merged_from"] = [[source.id], *[[]] * (len(rules) - 1)]
        saved, said = self.write("append_learning", agent=agent, **arguments), self.said(agent)
        if self.is_astray(agent) and replace:
            staying = [rule.text for rule in self.model.rules_of(owner) if rule.text in after]
            self.reordered |= {owner} if staying != [text for text in after if text in stored] else set()
        if source and source.text not in after:  # a verdict on its old id would go to its heir
            self.ids = [id for id in self.ids if id != source.id]
        assert saved.count == len(after)
        self.ids += saved.ids
        for model in self.models(agent):
            moved = []
            if source:
                moved, model.records[source.id].verdicts = model.records[source.id].verdicts, []
            model.erase([model.records[record.id] for text, record in stored.items() if text not in after])
            for position, (text, id) in enumerate(dict(zip(rules, saved.ids, strict=True)).items()):
                assert id == (stored.get(text) or model.add(id, "learning", text, said, owner=owner)).id
                if team and not replace and not model.records[id].by(agent):
                    model.records[id].said.append(said)
                if replace or text not in stored:
                    model.records[id].place = said.serial, position
            model.records[saved.ids[0]].verdicts = [*model.records[saved.ids[0]].verdicts, *moved]

    @rule(**pins)
    def pin_learning(self, n, agent, pinned):
        record = self.live(n, kind="learning")
        if not record or (record.owner == TEAM and not pinned):
            return
        if self.clean and agent != "eve" and record.id not in self.clean.records:
            return
        self.write("pin_learning", record.id, pinned, agent=agent)
        for model in self.models(agent):
            model.records[record.id].is_pinned = pinned

    def is_list_untouched(self, owner):
        real, clean = (model.where(kind="learning", owner=owner) for model in (self.model, self.clean))
        return {(r.id, r.text, len(r.said)) for r in real} == {(r.id, r.text, len(r.said)) for r in clean}

    @rule(n=picks, agent=agents)
    def share_learning(self, n, agent):
        record = self.live(n, kind="learning")
        if not record or record.owner == TEAM:
            return
        if (
            self.clean
            and agent != "eve"
            and not (self.is_list_untouched(TEAM) and self.is_list_untouched(record.owner))
        ):
            return
        twins, said = self.model.where(owner=TEAM, text=record.text), self.said(agent)
        if not twins and len(self.model.where(owner=TEAM)) >= LEARNINGS_CAP:
            return
        shared = self.write("share_learning", record.id, TEAM, agent=agent)
        if twins:  # a verdict on its old id would go to the twin
            self.ids = [id for id in self.ids if id != record.id]
        for model in self.models(agent):
            own = model.records[record.id]
            if shared.id == own.id:
                own.owner, own.place = TEAM, (said.serial, 0)
            else:
                model.records[shared.id].verdicts += own.verdicts
                model.records[shared.id].said += [] if model.records[shared.id].by(agent) else [said]
                model.erase([own])

    @rule(agent=agents, name=partitions, notes=st.lists(st.tuples(words, keys, tag_sets), max_size=3))
    def remember_in_partition(self, agent, name, notes):
        for word, key, tags in notes:
            arguments = "remember_in_partition", name, f"{word} {next(self.serials)}", key, sorted(tags)
            if self.clean and (key or len(self.model.where(owner=name)) == PARTITION_CAP):
                continue  # what it would push out is gone for good
            if name in self.model.closed:
                with pytest.raises(PartitionClosed):
                    self.write(*arguments, agent=agent)
                continue
            saved, said = self.write(*arguments, agent=agent), self.said(agent, tags)
            self.ids.append(saved.id)
            self.model.erase(self.model.where(owner=name, key=key) if key else [])
            for model in self.models(agent):
                model.add(saved.id, "partition", arguments[2], said, owner=name, key=key)
            evicted = self.model.where(owner=name)[:-PARTITION_CAP]
            self.model.erase(evicted)
            assert (saved.evicted, saved.count) == (ids(evicted), len(self.model.where(owner=name)))

    @rule(name=partitions, keep=st.integers(0, 1), reopen=st.booleans())
    def close_partition(self, name, keep, reopen):
        kept = [each for each in self.model.where(owner=name) if each.text not in WORDS][
            : 0 if self.clean else keep
        ]
        receipt = self.write("close_partition", name, ids(kept))
        for record in kept:
            record.kind, record.owner, record.key = "fact", None, None
        assert name in self.model.closed or receipt.erased == len(self.model.where(owner=name))
        if reopen:
            assert self.write("open_partition", name).created
        for model in self.models(None):
            model.erase(model.where(owner=name))
            model.closed = model.closed - {name} if reopen else model.closed | {name}

    @rule(agent=agents, user=users, body=words, unasked=st.booleans(), generation=st.sampled_from([0, None]))
    def append_checkpoint(self, agent, user, body, unasked, generation):
        generation = self.model.generation[user] if generation is None else generation
        options = {
            "user_id": user,
            "memory_generation": generation,
            "log_entry": "status" if unasked else None,
        }
        stale = generation != self.model.generation[user]
        if stale or (unasked and self.model.consent.get(user) != "on"):
            with pytest.raises(StaleGeneration if stale else ConsentRequired):
                self.write("append_checkpoint", "Note", body, "normal", agent=agent, **options)
            return
        saved, said = (
            self.write("append_checkpoint", "Note", body, "normal", agent=agent, **options),
            self.said(agent),
        )
        known = self.model.where(owner=user, key=body)
        assert ids(known) == [saved.id] * (saved.status == "already_known")
        self.ids.append(saved.id)
        for model in self.models(agent):
            if saved.id in model.records:
                model.records[saved.id].said.append(said)
            else:
                text = known[0].text if known else f"{saved.title}\n{body}"
                model.add(saved.id, "checkpoint", text, said, owner=user, key=body)

    @rule(user=users, choice=st.sampled_from(["on", "off", "reset"]))
    def choose(self, user, choice):
        if choice == "reset":
            assert self.write("reset_memory", user).erased == len(self.model.where(owner=user))
        else:
            self.write("set_consent", user, choice)
        for model in self.models(None):
            if choice == "reset":
                model.erase(model.where(owner=user))
                model.generation[user] += 1
            else:
                model.consent[user] = choice

    @rule(
        agent=agents, chosen=st.lists(picks, min_size=1, max_size=4), weight=st.sampled_from([-2, -1, 1, 3])
    )
    def credit(self, agent, chosen, weight):
        chosen, entries = list(dict.fromkeys(map(self.pick, chosen))), {}
        if self.clean and agent != "eve":
            chosen = [id for id in chosen if self.is_creditable(id)][:1]
        for record in filter(None, map(self.model.records.get, chosen)):
            entries.setdefault(record.entry or record.id, record.id)
        if chosen:
            assert ids(self.write("credit", chosen, weight > 0, abs(weight), agent=agent).updated) == list(
                entries
            )
        for model, id in itertools.product(self.models(agent), entries.values()):
            model.records[id].verdicts = [*model.records[id].verdicts, (agent, weight)]

    def is_creditable(self, id):
        return id in self.model.records and id in self.clean.records

    @precondition(lambda self: not self.clean)
    @rule(grader=agents)
    def retract(self, grader):
        preview = self.run(self.memory.retract(grader=grader, dry_run=True))
        given = sum(who == grader for record in self.model.records.values() for who, _ in record.verdicts)
        for run, reports in self.model.runs.items():
            given += grader in dict(reports)
            self.model.runs[run] = [report for report in reports if report[0] != grader]
        assert self.write("retract", grader=grader).retracted == preview.retracted == given
        for record in self.model.records.values():
            record.verdicts = [verdict for verdict in record.verdicts if verdict[0] != grader]

    @rule(agent=agents, run=st.sampled_from(RUNS), word=words, outcome=st.sampled_from([None, 0, 0.5, 1]))
    def take_part_in_a_run(self, agent, run, word, outcome):
        self.run(self.memory.recall(word, agent_id=agent, run=run))
        reports = self.model.runs.get(run, [])
        # A run keeps the reports of two graders, and a grader's own again is not noted while it stands.
        is_kept = not self.clean or (len(reports) < 2 and not (agent == "eve" and "eve" in dict(reports)))
        if outcome is None or not is_kept:
            return
        self.write("report_outcome", run, outcome, agent=agent)
        if (agent, outcome) in reports and reports[0][1] == outcome:
            return
        for model in self.models(agent):
            model.runs[run] = [(agent, outcome), *(r for r in model.runs.get(run, []) if r[0] != agent)][:2]

    # Erasing

    @precondition(lambda self: not self.clean)
    @rule(n=picks)
    def forget_one(self, n):
        assert self.erase("forget", [id := self.pick(n)])[1].erased == self.model.forget(id)

    @precondition(lambda self: not self.clean)
    @rule(tag=tags)
    def forget_tag(self, tag):
        assert self.erase("forget", tag=tag)[1].erased == self.model.withdraw(
            lambda _, said: tag in said.tags
        )

    @precondition(lambda self: not self.clean)
    @rule(agent=agents)
    def forget_agent(self, agent):
        erased = self.model.withdraw(lambda _, said: agent in (said.agent, said.corrector))
        assert self.erase("forget", agent_id=agent)[1].erased == erased

    @precondition(lambda self: not self.clean)
    @rule(word=st.sampled_from([*WORDS, "gold"]))
    def forget_phrase(self, word):
        erased = self.model.withdraw(lambda r, said: word in r.text or word in dict(said.metadata).values())
        assert self.erase("forget", mentioning=[word])[1].erased == erased
        assert not self.world.holds(word)

    @precondition(lambda self: not self.clean)
    @rule(user=users)
    def forget_user(self, user):
        erased = self.model.withdraw(lambda record, said: record.owner == user or f"user:{user}" in said.tags)
        assert self.erase("forget_user", user)[1].erased == erased
        self.model.generation[user] += 1
        self.model.consent.pop(user, None)

    # Going astray, and coming back

    @precondition(lambda self: not self.clean)
    @rule()
    def eve_goes_astray(self):
        note("    ASTRAY from here on")
        self.clean, self.astray_from = copy.deepcopy(self.model), next(self.serials)
        self.since, self.kept_ids = moment(self.run(self.space.run(present())) + 1), set(self.model.records)
        self.repeats = []  # each value that others would have repeated, and the one they wrote instead
        self.reordered = set()  # the lists whose order she changed

    @precondition(lambda self: self.clean and next(self.serials) - self.astray_from > 20)
    @rule()
    def roll_eve_back(self):
        preview, receipt = self.erase("rollback", "eve", self.since)
        for count in ("restored", "retracted", "not_restorable"):
            assert getattr(receipt, count) == getattr(preview, count), count
        self.loose |= {record.text for model in self.models(None) for record in model.records.values()}
        for id in self.model.records.keys() & self.clean.records.keys():
            self.clean.records[id].lineage = min(
                self.clean.records[id].lineage, self.model.records[id].lineage
            )
        self.model, self.clean = self.clean, None
        self.follow_pooling()
        # A statement that had joined her words has a new id now. Whatever was there before has its own.
        stored, orders = self.run(self.read())
        for record in [each for each in self.model.records.values() if each.id not in stored]:
            assert record.id not in self.kept_ids, record
            new = (id for id, (content, _) in stored.items() if content == self.model.content(record))
            del self.model.records[record.id]
            record.id = next((id for id in new if id not in self.model.records), record.id)
            self.model.records[record.id] = record
        for owner in self.reordered:
            for position, id in enumerate(orders[owner]):
                self.model.records[id].place = 0, position

    def follow_pooling(self):
        """Facts that only eve had kept apart are one now."""
        model = self.model
        facts = model.where(kind="fact")
        for twin, found in zip(facts, self.run(locate(self.space, ids(facts))), strict=True):
            if found and found.named.id != twin.id:
                model.pool(twin, model.records[found.named.id])
                self.ids = [id for id in self.ids if id != twin.id]
        for pair in self.repeats:
            first, twin = map(model.records.get, pair)
            if (
                first
                and twin
                and first.text == twin.text
                and not (twin.worded or first.worded > twin.lineage)
            ):
                assert not agree([*first.said, *twin.said]), (first, twin)
        for text in WORDS:
            same = model.where(kind="fact", key=None, text=text, is_reworded=False)
            if len(same) > 1 and any(each.said[0].serial > self.astray_from for each in same):
                assert not agree([said for each in same for said in each.said]), same

    @precondition(lambda self: not self.clean)
    @rule(data=st.data(), kind=st.sampled_from([*CONTESTS]))
    def contend_and_roll_eve_back(self, data, kind):
        """Left to chance, the agents would seldom meet on one record."""
        steps = st.lists(
            st.one_of([st.tuples(st.just(name), given) for name, given in CONTESTS[kind].items()]),
            min_size=3,
            max_size=8,
        )
        for then in (self.eve_goes_astray, self.roll_eve_back):
            for name, arguments in data.draw(steps):
                getattr(self, name)(**arguments)
                self.the_store_holds_what_the_model_does()
            then()

    @precondition(lambda self: len(self.sent) > 10)
    @rule()
    def move_to_a_restored_backup(self):
        new = Space(self.world.store, f"copy{next(self.serials)}")
        with tempfile.TemporaryDirectory() as folder:
            self.run(export(self.space, path := Path(folder, "backup.jsonl")))
            with open_source(path) as source:
                self.run(restore(new, source))
        self.run(self.memory.drop_space())
        self.run(self.world.drain())
        self.memory, self.space = self.memory.using(space=new.name), new
        self.sent.clear()

    # Time, workers and retries

    @precondition(lambda self: self.sent)
    @rule(n=picks)
    def replay(self, n):
        send, options = self.sent[n % len(self.sent)]
        if options.get("memory_generation", 0) != self.model.generation[options.get("user_id")]:
            with pytest.raises(StaleGeneration):
                self.run(send())
        else:
            assert self.run(send()).replayed

    @precondition(lambda self: isinstance(self.world, FakeWorld) and self.model.day < 20)
    @rule()
    def pass_a_day(self):
        self.run(self.world.advance(DAY))
        for model in self.models(None):
            model.pass_a_day()
        self.sent.clear()

    @rule()
    def drain(self):
        self.run(self.world.drain())
        assert self.run(self.memory.stats()).stored == len(self.model.records)
        self.the_store_holds_what_the_model_does()
        entries = Counter(
            (record.text, record.day) for record in self.model.where(kind="journal", entry=None)
        )
        assert all(count == 1 or text in self.loose for (text, _), count in entries.items())

    # Reading

    @rule(
        agent=agents,
        user=users,
        word=st.one_of(st.just(""), words),
        wanted=st.fixed_dictionaries(
            {},
            optional={
                "tags": st.lists(tags, min_size=1, max_size=2),
                "not_tags": st.lists(tags, min_size=1, max_size=1),
                "author": agents,
                "where": st.sampled_from(["gold", {"ne": "gold"}]),
                "day": st.sampled_from([1, 2]),
            },
        ),
    )
    def recall(self, agent, user, word, wanted):
        filters = {name: value for name, value in wanted.items() if name not in ("where", "day")}
        filters |= {"where": {"plan": wanted["where"]}} if "where" in wanted else {}
        filters |= dict.fromkeys(("since", "until"), noon_of(wanted.get("day")))
        hits = self.run(self.memory.recall(word, 100, agent_id=agent, user_id=user, **filters)).hits
        expected = {}
        for record in self.model.where(is_past=False, entry=None):
            passing = [
                said for each in self.model.parts(record) for said in each.said if said.passes(**wanted)
            ]
            if passing and word in record.text and record.owner in (None, agent, user, TEAM):
                expected[record.id] = labels(passing)
        # Outcomes may lead a query to a record that has none of its words.
        hits = [hit for hit in hits if word in hit.text or not hit.learned]
        assert {hit.id: (set(hit.tags), set(hit.metadata.items())) for hit in hits} == expected

    async def read(self):
        """Each record's content and entry, by its id; and the ids of each listing in order, by its owner."""
        memory, found = self.memory, {}
        reads = {
            None: listed(memory),
            **{user: listed(memory, "checkpoint", user_id=user) for user in USERS},
            **{name: listed(memory, partition=name) for name in PARTITIONS},
            **{key: memory.history(key) for key in KEYS},
            **{agent: memory.get_learnings(agent) for agent in AGENTS},
            TEAM: memory.get_learnings(team=TEAM),
        }
        orders = {
            name: ids(got.records if name in KEYS else getattr(got, "learnings", got))
            for name, got in zip(reads, await asyncio.gather(*reads.values()), strict=True)
        }
        owners = {id: None if name in KEYS else name for name, order in orders.items() for id in order}
        for (id, owner), record in zip(
            owners.items(), await asyncio.gather(*map(memory.get, owners)), strict=True
        ):
            record.tags = [tag for tag in record.tags if not tag.startswith("partition:")]
            head = (
                record.kind,
                owner,
                record.body or record.key,
                record.status == "superseded",
                bool(record.pinned),
            )
            for part in record.contributions or [record]:
                rows = (
                    [(part.agent_id, frozenset(part.tags), ())]
                    if record.contributions
                    else map(row, record.statements or [record])
                )
                content = *head, part.text, frozenset(rows), part.credit.good, part.credit.bad
                found[part.id] = content, None if part.id == id else id
        return found, orders

    @invariant()
    def the_store_holds_what_the_model_does(self):
        if self.is_checked:  # the rule sent nothing
            return
        (stored, orders), model = self.run(self.read()), self.model
        held = {(id, content) for id, (content, _) in stored.items()}
        expected = {(id, model.content(record)) for id, record in model.records.items()}
        assert held == expected, f"stored: {held - expected}\nexpected: {expected - held}"
        for run, reports in model.runs.items():
            assert self.run(self.memory.get_run(run)).outcome == (reports[0][1] if reports else None)
        for id, (_, entry) in stored.items():
            record = model.records[id]
            record.entry = entry
            assert not entry or (record.text, record.day) == (
                model.records[entry].text,
                model.records[entry].day,
            )
        for owner in [*AGENTS, TEAM]:
            assert orders[owner] == ids(model.rules_of(owner))
        for owner in [None, *USERS, *PARTITIONS]:
            for newer, older in itertools.combinations(map(model.records.get, orders[owner]), 2):
                assert newer.written[1] >= older.written[0], (newer, older)
        for key in KEYS:
            assert all(model.records[id].is_past for id in orders[key][1:])
        self.is_checked = True
