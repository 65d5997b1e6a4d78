"""Writes the reference."""

from tests.release import reference

reference.PAGE.write_text(reference.render())
