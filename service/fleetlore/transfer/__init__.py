"""Memory in and out of files. This module holds only names, so that the command line can load it at once."""

from enum import StrEnum


class ExportFormat(StrEnum):
    BACKUP = "backup"
    CSV = "csv"
    JOURNAL = "journal"


class ImportFormat(StrEnum):
    BACKUP = "backup"
    JOURNAL = "journal"
    BULLETS = "bullets"
    HEADINGS = "headings"
    RULES = "rules"
    NOTES = "notes"
    DAILY = "daily"
    STRINGS = "strings"
    MCP = "mcp"
    MEM0 = "mem0"
    INSPEXIMUS = "inspeximus"


class Lessons(StrEnum):
    """What Markdown or a list of strings becomes, where its format should not decide."""

    LEARNINGS = "learnings"
    FACTS = "facts"


class DateOrder(StrEnum):
    """How to read a date such as 01/02/2024."""

    DMY = "dmy"
    MDY = "mdy"
