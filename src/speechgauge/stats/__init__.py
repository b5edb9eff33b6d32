"""Internal: the bootstrap, a score's interval and the paired test."""
