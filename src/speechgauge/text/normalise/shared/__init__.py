"""What belongs to no one language: the parts that each language's folder builds on."""
