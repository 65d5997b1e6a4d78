"""Whether a text is a reusable rule."""
