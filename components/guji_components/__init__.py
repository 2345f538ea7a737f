"""spaCy plugin for Classical Chinese: the language `lzh`, encoders and trainable components.

spaCy imports this package in every process, and training hosts import it without spaCy,
so nothing is imported here.
"""
