"""The types of results, for annotations. `docs/reference.md` lists their fields."""

from fleetlore.contract.batch import BatchItem, BatchOutcome, BatchResults
from fleetlore.contract.changes import Change, ChangePage
from fleetlore.contract.checkpoints import CheckpointSaved, ConsentSet, ListedPerson, MemoryReset, UserList
from fleetlore.contract.context import Context
from fleetlore.contract.credit import Credited, RecordCredit, Retracted, Verdict, VerdictPage
from fleetlore.contract.erasure import Forgotten, Tombstone, Tombstones, UserForgotten
from fleetlore.contract.facts import History, Remembered, Reverted
from fleetlore.contract.journal import JournalSaved, Unmerged
from fleetlore.contract.learnings import LearningList, LearningShared, LearningsSaved
from fleetlore.contract.listing import Contribution, RecordDetail, RecordPage, Statement, Warrant
from fleetlore.contract.partitions import ListedPartition, PartitionList, PartitionOpened, PartitionSaved
from fleetlore.contract.policy import Policy
from fleetlore.contract.recall import Hit, Recalled
from fleetlore.contract.records import Credit, Provenance, Receipt, Record
from fleetlore.contract.runs import Day, Impact, Lift, Pinned, RecordEffect, Reported, Run
from fleetlore.contract.spaces import Backlog, Configured, Migration, SpaceList, Stats
from fleetlore.contract.undoing import RollbackPlan, RolledBack, Updated

__all__ = [
    "Backlog",
    "BatchItem",
    "BatchOutcome",
    "BatchResults",
    "Change",
    "ChangePage",
    "CheckpointSaved",
    "Configured",
    "ConsentSet",
    "Context",
    "Contribution",
    "Credit",
    "Credited",
    "Day",
    "Forgotten",
    "History",
    "Hit",
    "Impact",
    "JournalSaved",
    "LearningList",
    "LearningShared",
    "LearningsSaved",
    "Lift",
    "ListedPartition",
    "ListedPerson",
    "MemoryReset",
    "Migration",
    "PartitionList",
    "PartitionOpened",
    "PartitionSaved",
    "Pinned",
    "Policy",
    "Provenance",
    "Recalled",
    "Receipt",
    "Record",
    "RecordCredit",
    "RecordDetail",
    "RecordEffect",
    "RecordPage",
    "Remembered",
    "Reported",
    "Retracted",
    "Reverted",
    "RollbackPlan",
    "RolledBack",
    "Run",
    "SpaceList",
    "Statement",
    "Stats",
    "Tombstone",
    "Tombstones",
    "Unmerged",
    "Updated",
    "UserForgotten",
    "UserList",
    "Verdict",
    "VerdictPage",
    "Warrant",
]
