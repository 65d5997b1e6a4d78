"""The words by which a fact is read as a claim. None of them changes what is stored."""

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
    rescheduled updated extended shortened bumped dropped rose reset rotated postponed
"""
CHANGES = frozenset(_CHANGES.split()) | MOVES

FILLER = "now currently current new no longer not never anymore still today actually set again always only"

# Sets of values that rule each other out.
ALTERNATIVES = """
    enabled disabled, true false, open closed, up down, active inactive, public private, paid unpaid,
    allowed forbidden banned, required optional, online offline, available unavailable, approved rejected,
    hourly daily nightly weekly monthly quarterly yearly, red green blue yellow black white, dark light,
    one two three four five six seven eight nine ten twelve twenty thirty sixty ninety
"""
