"""The words that a tagger reads, whatever the tokens and the line breaks of the source."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

#: The models read the start and the end of a word that is longer than this.
LONGEST = 48
#: What can end a line inside a word.
HYPHENS = tuple("-‐⸗=¬\u00ad")
_LETTERS = str.maketrans(
    {"ſ": "s", "ꝛ": "r", "⸗": "-", "‐": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬅ": "st", "ﬆ": "st"}
    | {"\u0364": "\u0308", "\u00ad": ""}
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_RUN = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Co}}]--{_UNSPACED}]++"
_LINE_END = r"[ \t]*+(?:\r\n?|\n)[ \t]*+"
#: Before these words a hyphen stands for a part that is left out, as in "Ost- und Westpreußen".
_CONJUNCTION = r"(?:[uv]nn?d|u\.|oder|od\.|bis|als|wie|[ſs]owie|bezw?\.|bzw\.|re[ſs]p\.|and|or)\s"
_DASH = r"(?:[\-‐=\u00ad]| ?[¬⸗])"
#: A word goes on in the same case, even after a blank line or a page's end.
_BREAK = (
    rf"(?<=[\p{{L}}\p{{M}}])(?:{_DASH}{_LINE_END}\s*+|[¬\u00ad])(?=\p{{Ll}})(?!{_CONJUNCTION})"
    rf"|(?<=\p{{Lu}}{{2}})(?:{_DASH}{_LINE_END}|[¬\u00ad])(?=\p{{Lu}}{{2}})"
)
_HYPHEN = rf"[\-‐⸗=¬](?:{_LINE_END})?(?!{_CONJUNCTION})"
_WORD = regex.compile(rf"(?V1){_RUN}(?:(?:{_BREAK}|{_HYPHEN}){_RUN})*+|[^\s\p{{Cf}}]\p{{M}}*+")
_BREAKS = regex.compile(rf"{_BREAK}|\s+")
_WRAPPED = regex.compile(rf"(?<={_UNSPACED}){_LINE_END}(?={_UNSPACED})")
#: Of the passages that a language model trains on, one in this many stays as it was written.
AS_WRITTEN = 5


class Word(NamedTuple):
    #: Without the hyphen and the break, if it runs over a line's end.
    text: str
    start: int
    end: int


def find_words(text: str) -> Iterator[Word]:
    """Marks and Chinese characters stand alone. A compound with hyphens is one word."""
    for found in _WORD.finditer(text):
        yield Word(_mended(found), *found.span())


def _mended(found: regex.Match) -> str:
    word = found[0]
    return word if word.isalnum() or len(word) == 1 else _BREAKS.sub("", word).replace("¬", "-")


def rejoin(text: str) -> str:
    """Return `text` as one line, with the words mended that a line's end broke."""
    return " ".join(_WORD.sub(_mended, _WRAPPED.sub("", text)).split())


def as_read(text: str) -> str:
    """Return `text` as a tagger gives it to a language model."""
    words = " ".join(plain(word.text) for word in find_words(text))
    return words.replace(" ", "") if 2 * len(regex.findall(_UNSPACED, text)) > len(text) else words


def plain(word: str) -> str:
    """Return what the models see: today's letter forms (s for ſ, ü for uͤ), and not too many."""
    if len(word) > LONGEST:
        word = word[: LONGEST // 2] + word[-LONGEST // 2 :]
    return word if word.isascii() else _modern(word)


@lru_cache(maxsize=2**15)
def _modern(word: str) -> str:
    return unicodedata.normalize("NFC", word.translate(_LETTERS)) or word
