"""The types of results, for annotations. `docs/reference.md` lists their fields."""

from fleetlore.memory.batch import BatchItem, BatchOutcome, BatchResults
from fleetlore.memory.checkpoints import CheckpointSaved, ConsentSet, ListedPerson, MemoryReset, UserList
from fleetlore.memory.context import Context
from fleetlore.memory.credit import Credited, RecordCredit
from fleetlore.memory.erasure import Forgotten, Tombstone, Tombstones
from fleetlore.memory.facts import History, Remembered
from fleetlore.memory.journal import JournalSaved, Unmerged
from fleetlore.memory.learnings import LearningList, LearningsSaved
from fleetlore.memory.listing import Contribution, RecordDetail, RecordPage, Warrant
from fleetlore.memory.partitions import ListedPartition, PartitionList, PartitionOpened, PartitionSaved
from fleetlore.memory.recall import Hit, Recalled
from fleetlore.memory.receipts import Receipt
from fleetlore.memory.records import Credit, Provenance, Record
from fleetlore.memory.spaces import Backlog, Configured, SpaceList, Stats
from fleetlore.policy import Policy

__all__ = [
    "Backlog",
    "BatchItem",
    "BatchOutcome",
    "BatchResults",
    "CheckpointSaved",
    "Configured",
    "ConsentSet",
    "Context",
    "Contribution",
    "Credit",
    "Credited",
    "Forgotten",
    "History",
    "Hit",
    "JournalSaved",
    "LearningList",
    "LearningsSaved",
    "ListedPartition",
    "ListedPerson",
    "MemoryReset",
    "PartitionList",
    "PartitionOpened",
    "PartitionSaved",
    "Policy",
    "Provenance",
    "Recalled",
    "Receipt",
    "Record",
    "RecordCredit",
    "RecordDetail",
    "RecordPage",
    "Remembered",
    "SpaceList",
    "Stats",
    "Tombstone",
    "Tombstones",
    "Unmerged",
    "UserList",
    "Warrant",
]
