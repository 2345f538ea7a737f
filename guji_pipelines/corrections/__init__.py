"""A text with its annotation, as a user corrects it."""
