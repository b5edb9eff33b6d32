"""Internal: every option, by topic. A name means one thing in all modules."""
