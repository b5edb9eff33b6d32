"""Internal: the kinds of input that ``speechgauge score`` reads."""
