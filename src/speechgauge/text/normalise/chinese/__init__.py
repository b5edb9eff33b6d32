"""Internal: the rules of Mandarin and Cantonese."""
