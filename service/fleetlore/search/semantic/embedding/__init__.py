"""Turns text into vectors, with the model that this process's settings name."""
