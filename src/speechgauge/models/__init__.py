"""Internal: finding, loading and running the scoring models."""
