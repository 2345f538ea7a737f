"""Translate Classical Chinese into modern Chinese, and train the models that do it."""
