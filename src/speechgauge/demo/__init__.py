"""Internal: the speech and sentences that the demo, the cards and the apps use as examples."""
