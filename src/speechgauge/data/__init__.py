"""Internal: the data sets, from their sources to tables."""
