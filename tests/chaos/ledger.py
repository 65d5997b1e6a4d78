"""What one space has acknowledged, and the comparison of that with what it holds."""

from collections import Counter, defaultdict, deque

from fleetlore.errors import NotFound

POOL_CAP, LEARNINGS_CAP, HISTORY_LIMIT = 40, 8, 3
CREW = "crew"
_REPLACED_KEPT = 2000 + 3 * 25  # those of a list, and some rounds more, since answers may come out of order


class Ledger:
    def __init__(self):
        self.problems = []
        self.written = {}  # id -> text, for all but the journal
        self.erased = set()  # ids
        self.replaced = []  # ids of learnings, of which the last are kept for a rollback
        self.evicted = deque(maxlen=1000)  # the last ids to leave the pool
        self.corrected = set()  # texts
        self.announced = Counter()  # id -> times that the feed said it was written
        self.cursor = None
        self.patience = 60  # seconds to wait for a receipt, and as many again for each 1,000 records
        self.journal = Counter()  # text -> appends
        self.credit = Counter()  # id -> good verdicts
        self.values = defaultdict(list)  # key -> ids, oldest first
        self.runs = {}  # name -> outcome, or None
        self.seen = Counter()  # how often the rarer things happened
        self.generations = {}  # user -> resets
        self.learnings_changes = 0
        self.popular = None  # the id of a fact that every agent credits

    def expect(self, holds, problem):
        if not holds:
            self.problems.append(problem)

    def expect_count(self, found, acknowledged, what):
        self.expect(found >= acknowledged, f"lost: {what} is {found}, not {acknowledged}")
        self.expect(found <= acknowledged, f"applied twice: {what} is {found}, not {acknowledged}")

    def erased_texts(self):
        gone = self.erased.difference(self.replaced[-_REPLACED_KEPT:])
        # A run's name is never stored.
        return self.corrected | self.runs.keys() | {self.written[id] for id in gone & self.written.keys()}

    async def work(self):
        """What waits for a receipt calls this."""

    def follow(self, page):
        """Takes a page of the feed, and says whether it had changes."""
        self.expect(not page["truncated"], "lost: the feed was cut short")
        cursors = [self.cursor or "0-0-0", *(change["cursor"] for change in page["changes"])]
        places = [tuple(map(int, cursor.split("-"))) for cursor in cursors]
        self.expect(places == sorted(set(places)), "applied twice: a change came again, or out of order")
        self.announced.update(change["id"] for change in page["changes"] if change["change"] == "written")
        self.cursor = page["next_cursor"]
        return bool(page["changes"])

    async def set_up(self, memory):
        await memory.configure(learnings_cap=LEARNINGS_CAP, history_limit=HISTORY_LIMIT, hygiene="off")
        await memory.configure(change_limit=100_000, run_limit=100_000)
        await memory.open_partition("pool", max_records=POOL_CAP)
        await memory.open_partition("brief", ttl_seconds=0.5)
        self.popular = (await memory.remember("popular")).id
        self.written[self.popular] = "popular"

    async def check(self, memory):
        """Compares everything in the space with the ledger, once the load has ended."""
        records = await self._all_records(memory)
        live = {id: text for id, text in self.written.items() if id not in self.erased}
        stored = Counter(record.body or record.text for record in records)
        for text in live.values():
            self.expect_count(stored.pop(text, 0), 1, f"the number of records {text!r}")
        for record in records:
            self.expect(record.id not in self.erased, f"erased and seen again: {record.id}")
            self.expect(record.id in self.written, f"applied twice: {record.id} was never acknowledged")
            self.expect_count(record.credit.good, self.credit[record.id], f"the credit of {record.id}")

        while self.follow((await memory.changes(self.cursor, 1000)).model_dump()):
            pass
        for id in self.written:
            self.expect_count(self.announced[id], 1, f"the number of times that the feed wrote {id}")

        contributions = Counter()
        for entry in await _listed(memory, kind="journal"):
            self.expect(entry.status != "pending", f"lost: the merge of {entry.id}")
            contributions[entry.text] += entry.count
        for text in contributions | self.journal:
            self.expect_count(contributions[text], self.journal[text], f"the journal's count of {text!r}")

        version = (await memory.get_learnings(CREW)).version
        self.expect_count(version, self.learnings_changes, "the learnings' version")
        for user, resets in self.generations.items():
            generation = (await memory.recall(user_id=user, k=1)).memory_generation
            self.expect_count(generation, resets, f"the generation of {user}")
        await self._check_runs(memory)

    async def _check_runs(self, memory):
        for name, outcome in self.runs.items():
            try:
                run = await memory.get_run(name)
            except NotFound:
                self.problems.append(f"lost: the run {name}")
                continue
            self.expect(
                run.outcome == outcome, f"lost: the outcome of {name} is {run.outcome}, not {outcome}"
            )
            self.expect_count(run.shown.count(self.popular), 1, f"the times that {name} was shown a fact")
        impact = await memory.impact(limit=0)
        self.expect_count(impact.runs, len(self.runs), "the number of runs")
        reported = sum(outcome is not None for outcome in self.runs.values())
        self.expect_count(impact.reported, reported, "the number of outcomes")

    async def _all_records(self, memory):
        records = await _listed(memory, kind="fact") + (await memory.get_learnings(CREW)).learnings
        for key, ids in self.values.items():
            values = (await memory.history(key)).records
            self.expect(
                [value.id for value in values] == ids[::-1], f"lost: the order of the values of {key}"
            )
            records += values[1:]
        for user in self.generations:
            records += await _listed(memory, kind="checkpoint", user_id=user)
        for partition in (await memory.list_partitions()).partitions:
            if partition.count:
                records += await _listed(memory, partition=partition.name)
        return records


async def _listed(memory, **which):
    records, cursor = [], None
    while True:
        page = await memory.list_records(cursor=cursor, limit=100, **which)
        records += page.records
        if not (cursor := page.next_cursor):
            return records
