"""From a file to a table under its own headers. ``readers.py`` says which suffix is read how."""
