"""Internal: building each module as a self-contained Space, and uploading it."""
