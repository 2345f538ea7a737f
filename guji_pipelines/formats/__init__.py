"""Read raw text, and write annotated text."""
