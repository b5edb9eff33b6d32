"""Internal: the scores of an output against the true recording of the same words."""
