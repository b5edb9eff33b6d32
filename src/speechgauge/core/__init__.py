"""Internal: what every metric stands on. Needs only numpy."""
