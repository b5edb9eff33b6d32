"""Internal: the scores of meetings, and of dialogue against its script."""
