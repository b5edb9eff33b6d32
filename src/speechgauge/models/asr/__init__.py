"""Internal: speech recognition back ends."""
