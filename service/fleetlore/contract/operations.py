"""The one table of operations. The SDK, REST, MCP, the queue and the CLI are all built from it."""

from fleetlore.contract.batch import Batching
from fleetlore.contract.changes import Changes
from fleetlore.contract.checkpoints import Checkpoints
from fleetlore.contract.context import Contexts
from fleetlore.contract.credit import Crediting
from fleetlore.contract.erasure import Erasure
from fleetlore.contract.facts import Facts
from fleetlore.contract.journal import Journal
from fleetlore.contract.learnings import Learnings
from fleetlore.contract.listing import Listing
from fleetlore.contract.operation import OPERATIONS, Operation, find_operation
from fleetlore.contract.partitions import Partitions
from fleetlore.contract.recall import Recall
from fleetlore.contract.runs import Runs
from fleetlore.contract.spaces import Spaces
from fleetlore.contract.undoing import Undoing

__all__ = ["OPERATIONS", "Operation", "Operations", "find_operation"]


class Operations(
    Learnings,
    Journal,
    Facts,
    Partitions,
    Checkpoints,
    Crediting,
    Runs,
    Recall,
    Contexts,
    Listing,
    Erasure,
    Undoing,
    Changes,
    Spaces,
    Batching,
):
    """Every operation, as the methods of a client."""
