"""A user's words and names, which steer the pipeline."""
