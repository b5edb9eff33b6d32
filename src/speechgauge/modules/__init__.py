"""Internal: scorers in the shape of ``evaluate`` modules."""
