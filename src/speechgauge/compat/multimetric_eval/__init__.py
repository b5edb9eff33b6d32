"""A drop-in replacement for multimetriceval 0.7.1."""
