"""Internal: the rules of English."""
