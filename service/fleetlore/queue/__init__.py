"""Writes as arq jobs: the producer's helper, and the serializers that a stock arq producer needs."""

from fleetlore.contract.extras import WHOLE, needs

with needs("fleetlore.queue", WHOLE):
    from fleetlore.queue.backlog import FailedJob, Failures, Waiting
    from fleetlore.queue.producer import Queue, Submitted
    from fleetlore.queue.wire import deserialize, serialize

__all__ = ["FailedJob", "Failures", "Queue", "Submitted", "Waiting", "deserialize", "serialize"]
