"""Internal: the models that judge how speech sounds."""
