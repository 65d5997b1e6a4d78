"""The one table of operations. The SDK, REST, MCP, the queue and the CLI are all built from it."""

from fleetlore.memory.batch import Batching
from fleetlore.memory.checkpoints import Checkpoints
from fleetlore.memory.context import Contexts
from fleetlore.memory.credit import Crediting
from fleetlore.memory.erasure import Erasure
from fleetlore.memory.facts import Facts
from fleetlore.memory.journal import Journal
from fleetlore.memory.learnings import Learnings
from fleetlore.memory.listing import Listing
from fleetlore.memory.operation import OPERATIONS, Operation, find_operation
from fleetlore.memory.partitions import Partitions
from fleetlore.memory.recall import Recall
from fleetlore.memory.spaces import Spaces

__all__ = ["OPERATIONS", "Operation", "Operations", "find_operation"]


class Operations(
    Learnings,
    Journal,
    Facts,
    Partitions,
    Checkpoints,
    Crediting,
    Recall,
    Contexts,
    Listing,
    Erasure,
    Spaces,
    Batching,
):
    """Every operation, as the methods of a client."""
