"""Internal: one scorer a file."""
