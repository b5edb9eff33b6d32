"""Internal: languages, tokenizers, normalisers and alignment."""
