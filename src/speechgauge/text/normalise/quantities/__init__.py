"""Internal: finding and reading quantities: numbers with their units, money and dates."""
