"""Internal: decoding, checking and resampling audio."""
