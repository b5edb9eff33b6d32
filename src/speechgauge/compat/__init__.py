"""Drop-in replacements for other tools. They translate arguments and keys, and nothing more."""
