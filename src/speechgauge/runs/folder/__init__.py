"""Internal: the files of a run folder, and how they are read and written."""
