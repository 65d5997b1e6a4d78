"""The terms that the index matches on: of a text, and of a query."""
