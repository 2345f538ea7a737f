"""The cleaning of the SEMIC study, for a corpus and for documents that are to be grouped."""

import re

from .language import HAN, LINK

_CONTRACTIONS = {"can't": "can not", "won't": "will not", "shan't": "shall not", "n't": " not"}
_CONTRACTIONS |= {"'ll": " will", "'re": " are", "'ve": " have", "'m": " am", "'d": " would"}
_CONTRACTED = re.compile(r"\b(?:can|won|shan)'t\b|(?<=[a-z])(?:n't|'(?:ll|re|ve|m|d))\b")
_OTHER = re.compile(r"(?:[^\w\u0300-\u036f]|_)+")
_SHORT = re.compile(rf"(?<!\S)(?!{HAN})\S(?!\S)")


def clean(text: str) -> str:
    """Spell contractions out, and keep only letters and digits, in lower case, without links."""
    text = LINK.sub(" ", text.lower().replace("’", "'"))
    return _OTHER.sub(" ", _CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0]], text)).strip()


def clean_for_grouping(text: str) -> str:
    """Also take out digits and single letters."""
    return " ".join(_SHORT.sub(" ", re.sub(r"\d+", " ", clean(text))).split())
