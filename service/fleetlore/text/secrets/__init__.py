"""Finds keys, passwords and card numbers in a text."""
