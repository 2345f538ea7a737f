"""Tell the languages apart that the document tools know, and give their stop words."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import Any

HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
LINK = re.compile(r"(?:https?://|www\.)[^\s\u2e80-\uffef\U00020000-\U000323af]+", re.IGNORECASE)
_SPACED = ("en", "de", "fr", "es", "it", "nl")


@cache
def stop_words(language: str) -> frozenset[str]:
    if language not in _SPACED:
        return frozenset()
    # Importing these six would take seconds, as each compiles its language's tokenizer rules.
    spacy: Any = find_spec("spacy")
    path = Path(spacy.origin).with_name("lang") / language / "stop_words.py"
    return frozenset(run_path(str(path))["STOP_WORDS"])


def language_of(texts: Sequence[str]) -> str:
    """Return lzh for Chinese characters, a code whose stop words are common, or else xx."""
    sample = " ".join(text[:500] for text in texts[:: len(texts) // 500 + 1]).lower()
    words = Counter(re.findall(rf"{HAN}|(?:(?!{HAN})[^\W\d_])+", sample))
    if 2 * len(re.findall(HAN, sample)) > words.total():
        return "lzh"
    counts = {code: sum(words[word] for word in stop_words(code)) for code in _SPACED}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0.1 * words.total() else "xx"
