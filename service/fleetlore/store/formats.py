"""The versions of what is stored. A release that raises STEPS or ANALYZER must raise FORMAT too."""

# Code that knows only an earlier format refuses the space.
FORMAT = 3
# How many steps `memory/migrations/running.py` has.
STEPS = 2
# Raise it whenever a text would give other terms. Workers then index each space again.
ANALYZER = 3
# The first ANALYZER that indexed a checkpoint's topic.
ANALYZER_WITH_TOPICS = 2
