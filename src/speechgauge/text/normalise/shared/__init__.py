"""Internal: the parts that each language's rules are built on, and the rules of scripts."""
