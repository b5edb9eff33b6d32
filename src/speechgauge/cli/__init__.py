"""Internal: the ``speechgauge`` command."""
