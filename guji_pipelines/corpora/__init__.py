"""Public corpora: fetching, reading, splitting and conversion for training."""
