"""The formats of gold files."""

from enum import StrEnum


class Format(StrEnum):
    EVAHAN = "evahan"
    BIO = "bio"
    PUNCTUATED = "punctuated"
