"""From tables, lines and folders to our columns, each with its ids if it has any."""
