"""One agent of the load. It makes one call at a time, leaves some jobs waiting, and notes each answer."""

import asyncio
import re
import time
from collections import Counter, deque

from fleetlore.errors import CapReached, VersionConflict
from tests.chaos.ledger import CREW, HISTORY_LIMIT, LEARNINGS_CAP, POOL_CAP
from tests.chaos.routes import in_batch

TEXT = re.compile(r"zq[0-9a-f]{16}")
_BATCH = 12
_BURST, _MOST_WAITING, _OPEN_RUNS = 16, 100, 20
_SHARES = {"direct": 8, "direct, repeated": 3, "http": 3, "jobs": 1}  # the slow routes must not set the pace


class Agent:
    """A plan gives a write and what to do when it is acknowledged.

    `routes_for(agent)` maps names to routes. `waiting` is None where there is no queue.
    """

    def __init__(self, name, random, routes_for, ledger, waiting):
        self.operations = Counter()
        self._name, self._random, self._ledger, self._waiting = name, random, ledger, waiting
        self._routes, self._rogue_routes = routes_for(name), routes_for(f"{name}-rogue")
        self._runs = deque(maxlen=_OPEN_RUNS)
        self._facts, self._forgotten, self._scratch, self._logbook = [], [], [], []
        self._closed = 0
        ledger.generations[name] = 0
        self._independent = [self._fact, self._entry, self._repeated_entry, self._praise, self._pooled]
        self._plans = [*self._independent * 2, self._value, self._expiring, self._forget]
        self._plans += [self._update, self._revert, self._outcome, self._outcome]
        self._plans += [self._scratch_note, self._scratch_note, self._checkpoint]

    async def step(self):
        steps = {self._write: 12, self._batch: 2, self._learn: 1, self._recall: 3, self._read_pool: 1}
        steps |= {self._retract: 1, self._named_read: 1}
        if self._waiting is not None:
            self.operations["waiting jobs"] += await self._waiting.collect()
            steps |= {self._burst: 0.3, self._two_values: 1} if len(self._waiting) < _MOST_WAITING else {}
        # These search the whole space, so they come less often as it grows.
        steps |= dict.fromkeys(
            (self._roll_back, self._forget_person), 1 / (1 + len(self._ledger.written) / 50)
        )
        await self._random.choices(list(steps), list(steps.values()))[0]()

    async def finish(self):
        """Takes the results of its last jobs, once the queue is empty."""
        if self._waiting:
            self.operations["waiting jobs"] += await self._waiting.collect()
            self._ledger.expect(not self._waiting, f"lost: a job of {self._name} has failed or never ended")

    def _route(self, among):
        names = [name for name in among if name in self._routes]
        return self._random.choices(names, [_SHARES[name] for name in names])[0]

    async def _send(self, operation, arguments, among=("direct", "http"), as_rogue=False):
        route = self._route(among)
        result = await (self._rogue_routes if as_rogue else self._routes)[route](operation, arguments)
        self.operations[route] += 1
        return result

    async def _write(self):
        operation, arguments, acknowledged = self._random.choice(self._plans)()
        acknowledged(await self._send(operation, arguments, self._routes))

    async def _batch(self):
        plans = [plan() for plan in self._random.choices(self._independent, k=_BATCH)]
        route = self._routes[self._route(self._routes)]
        results = await in_batch(route, [plan[:2] for plan in plans])
        for (*_, acknowledged), result in zip(plans, results, strict=True):
            acknowledged(result)
        self.operations["in batches"] += _BATCH

    async def _burst(self):
        """Workers claim these together, and may be killed with all of them."""
        plans = self._random.choices([self._fact, self._repeated_entry, self._praise], k=_BURST)
        await asyncio.gather(*(self._waiting.submit(*plan()) for plan in plans))

    async def _two_values(self):
        """A job gives a new key a value. Another job, or a call that may overtake it, gives the next."""
        key = f"{self._name}-{self._text()[2:]}"
        ids = self._ledger.values[key] = [None, None]

        def value(place):
            def then(result):
                ids[place] = result["id"]
                self._ledger.seen["values that a later one overtook"] += not result["current"]

            return self._stores("remember", then, key=key)

        await self._waiting.submit(*value(0))
        operation, arguments, acknowledged = value(1)
        if self._random.random() < 0.5:
            await self._waiting.submit(operation, arguments, acknowledged)
        else:
            acknowledged(await self._send(operation, arguments))

    async def _named_read(self):
        """It begins a run, or reads again in one that may have its outcome already."""
        ledger = self._ledger
        run = self._random.choice(self._runs) if self._runs and self._random.random() < 0.2 else self._text()
        await self._send(self._random.choice(["recall", "get_context"]), {"query": "popular", "run": run})
        if run not in ledger.runs:
            ledger.runs[run] = None
            self._runs.append(run)
            ledger.seen["runs"] += 1

    async def _learn(self):
        """All agents race for one capped list. Not by job: a refusal is not kept for a late copy."""
        ledger, text = self._ledger, self._text()
        try:
            result = await self._send("append_learning", {"agent_id": CREW, "learnings": [text]})
            ledger.written[result["ids"][-1]] = text
            ledger.expect(result["count"] <= LEARNINGS_CAP, f"cap passed: {result['count']} learnings")
        except CapReached:
            held = await self._send("get_learnings", {"agent_id": CREW})
            dropped, kept = held["learnings"][:3], [record["text"] for record in held["learnings"][3:]]
            arguments = {"agent_id": CREW, "replace_with": [*kept, text], "expected_version": held["version"]}
            try:
                result = await self._send("append_learning", arguments)
            except VersionConflict:
                return
            ledger.written[result["ids"][-1]] = text
            ledger.erased.update(record["id"] for record in dropped)
            ledger.replaced += [record["id"] for record in dropped]
        ledger.learnings_changes += 1

    async def _recall(self):
        if ids := self._facts[-3:] + self._forgotten[-3:]:
            id = self._random.choice(ids)
            hits = (await self._send("recall", {"query": self._ledger.written[id]}))["hits"]
            found, erased = id in [hit["id"] for hit in hits], id in self._ledger.erased
            self._ledger.expect(found or erased, f"lost: recall misses {id}")
            self._ledger.expect(not (found and erased), f"erased and seen again: {id}")

    async def _read_pool(self):
        erased_before = set(self._ledger.evicted)
        hits = (await self._send("recall", {"partitions": ["pool"], "kinds": ["partition"], "k": 50}))["hits"]
        back = erased_before.intersection(hit["id"] for hit in hits)
        self._ledger.expect(len(hits) <= POOL_CAP, f"cap passed: {len(hits)} records in the pool")
        self._ledger.expect(not back, f"erased and seen again: {back}")

    async def _retract(self):
        if self._facts:
            given = await self._send(
                "credit", {"ids": self._facts[-1:], "outcome": "good", "query": "a task"}
            )
            await self._send("retract", {"verdict_ids": [given["verdict_id"]]}, self._routes)

    async def _roll_back(self):
        """Under another name it overwrites one of its keys, judges a fact and reports on a run."""
        operation, arguments, acknowledged = self._value()
        rogue, values = f"{self._name}-rogue", self._ledger.values[arguments["key"]]
        acknowledged(await self._send(operation, arguments, self._routes, as_rogue=True))
        judgements = [("credit", {"ids": [id], "outcome": "good"}) for id in self._facts[-1:]]
        judgements += [("report_outcome", {"run": run, "outcome": 0.25}) for run in [*self._runs][-1:]]
        for judgement in judgements:
            await self._send(*judgement, self._routes, as_rogue=True)
        receipt = await self._complete("rollback", {"agent_id": rogue, "since": "2020-01-01"})
        self._ledger.erased.add(values.pop())
        found, expected = (receipt["erased"], receipt["restored"]), (1, min(1, len(values)))
        self._ledger.expect(found == expected, f"applied twice or lost: the rollback of {rogue}, {found}")
        self._ledger.seen["rollbacks"] += 1

    async def _forget_person(self):
        """A job that repeats what is to be erased may still be waiting, and must not bring it back."""
        if self._facts:
            id, user = self._facts.pop(), self._name
            gone, self._logbook, text = [id, *self._logbook], [], self._ledger.written[id]
            self._ledger.generations[user] += 1
            if self._waiting is not None:
                await self._waiting.submit("remember", {"text": text}, lambda _: None, may_be_stale=True)
            self._erases(gone)(await self._complete("forget_user", {"user_id": user, "mentioning": [text]}))

    async def _complete(self, operation, arguments):
        """Asks for the receipt ever less often. Asking does not count as an operation."""
        ledger, began = self._ledger, time.monotonic()
        receipt = await self._send(operation, arguments)
        while receipt["status"] != "complete":
            waited = time.monotonic() - began
            if waited > ledger.patience * (1 + len(ledger.written) / 1000):
                ledger.problems.append(f"lost: a {operation} had not ended after {waited:.0f} s")
                break
            await asyncio.sleep(min(0.1 + waited / 5, 10))
            await ledger.work()
            route = self._routes[self._route(("direct", "http"))]
            receipt = await route("get_receipt", {"receipt_id": receipt["receipt_id"]})
        return receipt

    def _text(self):
        return f"zq{self._random.getrandbits(64):016x}"

    def _stores(self, operation, then, field="text", **arguments):
        text = self._text()

        def acknowledged(result):
            self._ledger.written[result["id"]] = text
            self._ledger.expect(result.get("status") != "already_known", f"applied twice: {text}")
            then(result)

        return operation, {field: text, **arguments}, acknowledged

    def _fact(self):
        return self._stores("remember", lambda result: self._facts.append(result["id"]))

    def _value(self):
        key = f"{self._name}-{self._random.randrange(2)}"
        ids = self._ledger.values[key]

        def then(result):
            self._ledger.expect(result["superseded"] == (ids[-1] if ids else None), f"lost: a value of {key}")
            ids.append(result["id"])
            self._ledger.erased.update(ids[: -HISTORY_LIMIT - 1])
            del ids[: -HISTORY_LIMIT - 1]

        return self._stores("remember", then, key=key)

    def _update(self):
        if not self._facts:
            return self._fact()
        id = self._random.choice(self._facts)
        old = self._ledger.written[id]
        return self._stores("update", lambda _: self._ledger.corrected.add(old), id=id)

    def _revert(self):
        key = f"{self._name}-0"
        ids = self._ledger.values[key]
        if len(ids) < 2:
            return self._value()

        def acknowledged(result):
            self._ledger.expect(result["id"] == ids[-2], f"applied twice or lost: a revert of {key}")
            ids[-2:] = ids[-1], ids[-2]

        return "revert", {"key": key}, acknowledged

    def _outcome(self):
        """For any of its last runs: a first report that comes late, the same one again, or another."""
        if not self._runs:
            return self._fact()
        ledger, run, outcome = self._ledger, self._random.choice(self._runs), self._random.choice([0, 1])
        status = {None: "added", outcome: "unchanged"}.get(ledger.runs[run], "replaced")

        def acknowledged(result):
            found = result["status"], result["outcome"]
            ledger.expect(found == (status, outcome), f"applied twice or lost: an outcome of {run}, {found}")
            ledger.runs[run] = outcome
            ledger.seen[f"outcomes {status}"] += 1

        return "report_outcome", {"run": run, "outcome": outcome, "used": [ledger.popular]}, acknowledged

    def _entry(self, text=None):
        text = text or self._text()
        return "append_journal", {"text": text}, lambda _: self._ledger.journal.update([text])

    def _repeated_entry(self):
        return self._entry(f"Deploy {self._random.randrange(50)} finished")

    def _praise(self):
        id = self._ledger.popular
        return "credit", {"ids": [id], "outcome": "good"}, lambda _: self._ledger.credit.update([id])

    def _pooled(self):
        def then(result):
            self._ledger.expect(result["count"] <= POOL_CAP, f"cap passed: {result['count']} in the pool")
            self._ledger.erased.update(result["evicted"])
            self._ledger.evicted += result["evicted"]

        return self._stores("remember_in_partition", then, partition="pool")

    def _expiring(self):
        erased = self._ledger.erased  # by the time of the check
        return self._stores("remember_in_partition", lambda r: erased.add(r["id"]), partition="brief")

    def _forget(self):
        if not self._facts:
            return self._fact()
        id = self._facts.pop(self._random.randrange(len(self._facts)))
        self._forgotten.append(id)
        return "forget", {"ids": [id]}, self._erases([id])

    def _scratch_note(self):
        name, notes = f"{self._name}-{self._closed}", self._scratch
        if len(notes) < 3:
            return self._stores("remember_in_partition", lambda r: notes.append(r["id"]), partition=name)
        self._scratch, self._closed = [], self._closed + 1
        return "close_partition", {"name": name}, self._erases(notes)

    def _checkpoint(self):
        user, saved = self._name, self._logbook
        if len(saved) >= 2:
            self._logbook = []
            self._ledger.generations[user] += 1
            return "reset_memory", {"user_id": user}, self._erases(saved)
        return self._stores(
            "append_checkpoint",
            lambda result: saved.append(result["id"]),
            "body",
            title="Note",
            sensitivity="normal",
            user_id=user,
            memory_generation=self._ledger.generations[user],
            idempotency_key=self._text()[2:],
        )

    def _erases(self, ids):
        def acknowledged(receipt):
            self._ledger.erased.update(ids)
            self._ledger.expect(receipt["erased"] == len(ids), f"applied twice or lost: the erasure of {ids}")

        return acknowledged
