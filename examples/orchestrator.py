"""An orchestrator that briefs its agents from memory, and reports how their runs ended through the queue.

Give it the Redis of a running `fleetlore worker` or `fleetlore serve`, which prints the private one's URL:

    FLEETLORE_URL=redis://localhost:6379 python examples/orchestrator.py
"""

import asyncio
import uuid

from fleetlore import Memory
from fleetlore.errors import NotALearning
from fleetlore.queue import Queue

SPACE = "example"
OWED = {"Norvik": 1200, "Globex": 0, "Initech": 450}
PAID = {"Norvik", "Globex"}


async def run_agent(memory: Memory, queue: Queue, customer: str) -> str:
    """One run, whose name it gives. A real agent would put the context in its prompt and call a model."""
    run = f"reminder-{uuid.uuid4()}"  # or a ticket's or a trace's id: no two runs may share it
    context = await memory.get_context(query=f"invoice reminder for {customer}", run=run)
    print(f"{customer}: briefed with {len(context.learnings)} learning(s) and {len(context.hits)} hit(s)")

    # What a session writes to its partitions is erased when the block ends.
    async with memory.session() as session:
        await session.remember_in_partition(f"draft-{uuid.uuid4()}", f"{customer} owes {OWED[customer]} EUR")

    entry = await queue.submit(Memory.append_journal, text="Invoice check finished", tags=[customer])
    await entry.result()
    return run


async def report(queue: Queue, run: str, customer: str) -> None:
    """Days later, in any process, the ledger shows how a run ended. Its name is all that is needed."""
    job = await queue.submit(
        Memory.report_outcome, run=run, outcome=customer in PAID, warrant=f"ledger:{customer}"
    )
    await job.result()


async def main() -> None:
    async with (
        Memory.connect(space=SPACE, agent_id="billing") as memory,
        Queue.connect(space=SPACE, agent_id="billing") as queue,
    ):
        job = await queue.submit(Memory.remember, text="An invoice reminder goes out after 14 days")
        await job.result()  # the acknowledgement: from here on, everyone can read it

        for learning in ("Always check the ledger before sending a reminder", "User likes short replies"):
            try:
                await (await queue.submit(Memory.append_learning, learnings=[learning])).result()
            except NotALearning as refusal:
                print(f"Refused: {refusal.message}")

        runs = await asyncio.gather(*(run_agent(memory, queue, customer) for customer in OWED))

    async with (
        Memory.connect(space=SPACE) as memory,
        Queue.connect(space=SPACE, agent_id="orchestrator") as queue,
    ):
        for run, customer in zip(runs, OWED, strict=True):
            await report(queue, run, customer)
        impact = await memory.impact()
        print(f"{impact.reported} runs reported, {impact.success:.0%} successful")
        print(f"For more: fleetlore impact --space {SPACE}")


if __name__ == "__main__":
    asyncio.run(main())
