"""Internal: the Gradio demos."""
