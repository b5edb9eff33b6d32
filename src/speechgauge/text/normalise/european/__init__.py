"""Internal: the rules of German, French and Spanish, beyond those in ``cldr``."""
