"""Interactive lessons: marimo notebooks, what they call, and their export to Jupyter."""
