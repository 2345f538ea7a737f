"""Group documents, describe the groups, and check them."""

from enum import StrEnum


class Preset(StrEnum):
    #: The encoder's vectors, centred, joined with TF-IDF and reduced.
    DEFAULT = "default"
    #: The SEMIC study: cleaned text, and the encoder's vectors as they are.
    STUDY = "study"
