"""The versions of what is stored. A release that raises either of the last two raises the first as well."""

# Code that knows only an earlier format refuses the space.
FORMAT = 3
# How many steps `memory/migrations/running.py` has.
STEPS = 2
# Raise it whenever a text would give other terms. Workers then index each space again.
ANALYZER = 3
# The first that indexed a checkpoint's topic.
ANALYZER_WITH_TOPICS = 2
