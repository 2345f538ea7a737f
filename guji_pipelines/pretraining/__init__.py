"""Training of the compact encoder. Needs only torch and numpy, not spaCy."""
