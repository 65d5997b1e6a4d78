"""Pure functions over text: no I/O and no state."""
