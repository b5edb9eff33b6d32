"""Internal: showing results to people."""
