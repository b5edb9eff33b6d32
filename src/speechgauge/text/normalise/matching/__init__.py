"""Giving the numbers, signs and short forms of a pair the readings that agree."""
