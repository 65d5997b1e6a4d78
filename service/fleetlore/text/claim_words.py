"""The words by which a fact is read as a claim. The index marks claims, so a change raises `ANALYZER`."""

BEING = frozenset({"is", "are", "isn't", "aren't", "equals", "ist", "sind", "es", "est", "è", "é", "är"})

# These give their subject one value at a time. "Likes", "has" and "knows" take any number.
_STATES = """
    costs expires lives works runs listens starts ends opens closes begins reports belongs points uses prefers
    takes lasts charges pays defaults meets ships deploys sits use live cost expire belong prefer meet run
"""
STATES = frozenset(_STATES.split())

MOVES = frozenset({"moved", "relocated"})
_CHANGES = """
    changed switched migrated became increased decreased raised lowered reduced renamed upgraded downgraded
    rescheduled updated extended shortened bumped dropped rose reset rotated postponed replaced
"""
CHANGES = frozenset(_CHANGES.split()) | MOVES
ENDINGS = frozenset({"stopped", "quit", "ceased", "left"})

FILLER = (
    "now currently current new no longer not never anymore instead still today actually set again always only"
)

NUMBERS = "one two three four five six seven eight nine ten twelve twenty thirty sixty ninety"
# These are part of a number: 30 seconds may become 2 minutes.
UNITS = "ms s second minute hour day week month year kb mb gb tb am pm"
