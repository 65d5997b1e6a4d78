"""Writes as arq jobs: the producer's helper, and the serializers that a stock arq producer needs."""

from fleetlore.contract.extras import WHOLE, needs

with needs("fleetlore.queue", WHOLE):
    from fleetlore.queue.producer import FailedJob, Queue, Submitted
    from fleetlore.queue.wire import deserialize, serialize

__all__ = ["FailedJob", "Queue", "Submitted", "deserialize", "serialize"]
