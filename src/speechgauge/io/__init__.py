"""Internal: reading users' files, and storing runs."""
