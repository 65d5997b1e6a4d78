"""A mixed load under faults, checked against a ledger of what was acknowledged."""
