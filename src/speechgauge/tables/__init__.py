"""Internal: the one model of a table, and each format that it is written in."""
