"""Internal: a user's own metrics, from a function, a column or a Scorer subclass."""
