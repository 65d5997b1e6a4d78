"""Named runs and their outcomes, trials of rules, and what memory adds to success."""
