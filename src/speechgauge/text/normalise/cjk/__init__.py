"""Internal: what Chinese, Japanese and Korean share."""
