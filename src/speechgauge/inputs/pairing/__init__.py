"""From the columns of several inputs to one corpus."""
