"""Internal: the models that score text."""
