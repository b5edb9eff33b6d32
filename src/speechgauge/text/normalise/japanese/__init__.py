"""Internal: the rules of Japanese."""
