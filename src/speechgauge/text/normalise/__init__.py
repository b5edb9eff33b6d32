"""Internal: what is folded away before transcripts are compared. Each language has a folder."""
