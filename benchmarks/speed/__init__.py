"""Speed and memory on real Redis, each figure as a ratio to a baseline from the same run."""
