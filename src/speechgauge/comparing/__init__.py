"""Internal: several runs side by side: pairing their items, testing and tabulating."""
