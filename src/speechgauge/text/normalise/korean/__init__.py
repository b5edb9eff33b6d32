"""Internal: the rules of Korean."""
