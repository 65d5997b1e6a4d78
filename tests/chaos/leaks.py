"""The keys that nothing will ever free."""

import re

# Those of the whole store, and what a dropped space keeps: its root and its replies to idempotency keys.
_LASTING = re.compile(rb"fleetlore:(\{workers\}|\{\d+\}(\.\w+|:[^:]+:(replies|reply-order|\d+:work)?))")
_OF_A_JOB = (b"arq:job:", b"arq:retry:", b"arq:in-progress:")
_OF_AN_EPOCH = re.compile(rb"\}:[^:]+:\d+:")


def leaked_keys(client):
    """What should not be left once the queue is empty and every space has been dropped."""
    keys = [key for key in client.scan_iter(count=10_000) if not _LASTING.fullmatch(key)]
    with client.pipeline(transaction=False) as pipeline:
        for key in keys:
            pipeline.ttl(key)
        lifetimes = dict(zip(keys, pipeline.execute(), strict=True))
    return sorted(
        key
        for key, ttl in lifetimes.items()
        if ttl == -1 or key.startswith(_OF_A_JOB) or _OF_AN_EPOCH.search(key)
    )
