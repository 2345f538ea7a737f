"""Cut text into units, the smallest tokens, and give each unit a symbol.

A unit is a Chinese character with any variation selector after it, a Latin word or a number,
a punctuation mark, or a run of whitespace. The symbol of a Chinese character is its code point;
everything else gets one of the small numbers below.
"""

import re
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

#: The default `nlp.max_length`, in characters.
MAX_LENGTH = 2_000_000
#: The marks that can be restored, weakest first. The symbol of `MARKS[i]` is `i + 1`.
MARKS = "、，：；。？！"
PAUSE, COMMA, COLON, SEMICOLON, STOP, QUESTION, EXCLAMATION = range(1, 8)
OPEN_QUOTE, OPEN_TITLE, OPEN_BRACKET = range(8, 11)
CLOSE_QUOTE, CLOSE_TITLE, CLOSE_BRACKET, SIGN = range(11, 15)
CONTROL, SPACE, NEWLINE = range(15, 18)
#: Symbols from `FOREIGN` up are content: the units that models read and label.
FOREIGN, NUMBER = 18, 19

_HAN = (
    "\u2e80-\u2fdf\u3005-\u3007\u3021-\u3029\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff\ue000-\uf8ff\U000f0000-\U0010ffff□■〓\ufffd"
)
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
_SELECTORS = "\u0300-\u036f\u180b-\u180d\u20d0-\u20ff\u302a-\u302f\u3099\u309a\ufe00-\ufe0f"
_TAIL = f"[{_INVISIBLE}{_SELECTORS}\U000e0100-\U000e01ef\U0001f3fb-\U0001f3ff]*"
_NOTE_NUMBERS = "\u2460-\u24ff\u2776-\u2793\u3190-\u319f\u3220-\u32bf"
_LETTER = rf"[^\W_{_HAN}{_NOTE_NUMBERS}]"
_JOINER = r"(?:[-.'’_/@&]|://|(?<=\d)[,:．](?=\d)|(?<=[Ａ-Ｚａ-ｚ])．)"
#: A call to a note, such as [1]. It counts as a closing bracket, so it stays with the text before.
_NOTE = r"[\[［〔(（]\d{1,3}[\]］〕)）]"
_NEWLINES = "\n\r\v\f\x85\u2028\u2029"
_UNIT = re.compile(
    rf"[{_HAN}]{_TAIL}|\s+|{_LETTER}{_TAIL}(?:{_JOINER}?{_LETTER}{_TAIL})*"
    rf"|{_NOTE}|&[A-Za-z][-A-Za-z0-9]{{1,20}};|[—―─]+|…+|-+|\.{{2,}}|.{_TAIL}"
)
_IS_HAN = re.compile(f"[{_HAN}]").match
_IS_LETTER = re.compile(_LETTER).match
_BY_FORM = {
    form: symbol
    for symbol, forms in {
        PAUSE: "、",
        COMMA: ",",
        COLON: ":∶",
        SEMICOLON: ";",
        STOP: "。.",
        QUESTION: "?",
        EXCLAMATION: "!",
        OPEN_QUOTE: "「『“‘〝",
        OPEN_TITLE: "《",
        CLOSE_QUOTE: "」』”’〞〟\"'",
        CLOSE_TITLE: "》",
    }.items()
    for form in forms
} | {"..": SIGN}
_BY_CATEGORY = {"Ps": OPEN_BRACKET, "Pi": OPEN_QUOTE, "Pe": CLOSE_BRACKET, "Pf": CLOSE_QUOTE}
_NEEDS_CONTEXT = re.compile("[\"'＂＇．]").search


def split_units(text: str) -> list[str]:
    """Cut `text` into units that join to give `text` again."""
    return _UNIT.findall(text)


def read_units(text: str) -> tuple[list[str], NDArray[np.int32]]:
    """Return the units of `text` and their symbols."""
    units = split_units(text)
    symbols = np.fromiter(map(symbol_of, units), np.int32, len(units))
    if _NEEDS_CONTEXT(text):
        _settle_by_context(units, symbols)
    return units, symbols


@lru_cache(maxsize=2**16)
def symbol_of(unit: str) -> int:
    """Return the symbol of a unit seen alone."""
    first = unit[0]
    if _IS_HAN(first):
        return ord(first)
    if first.isspace():
        return NEWLINE if any(newline in unit for newline in _NEWLINES) else SPACE
    if _IS_LETTER(first):
        return FOREIGN if any(map(str.isalpha, unit)) else NUMBER
    if re.fullmatch(_NOTE, unit):
        return CLOSE_BRACKET
    if first == "&" and unit.endswith(";"):
        # A character that Unicode lacks, such as &KR0001;
        return ord("〓")
    # NFKC makes half-width, full-width, small and vertical forms of a mark alike.
    form = "：" if first == "︰" else unit[:2] if first == "." else first
    form = unicodedata.normalize("NFKC", form)
    category = unicodedata.category(first)
    other = SIGN if category[0] in "PSN" else CONTROL
    return _BY_FORM.get(form) or _BY_CATEGORY.get(category, other)


def _settle_by_context(units: list[str], symbols: NDArray[np.int32]) -> None:
    """Pair straight quotes within each line, and read the dot in 《漢書．藝文志》 as a sign."""
    opened: set[str] = set()
    in_title = False
    for i in np.flatnonzero(symbols < FOREIGN).tolist():
        unit = units[i]
        if symbols[i] == NEWLINE:
            opened.clear()
            in_title = False
        elif unit in "《》":
            in_title = unit == "《"
        elif unit == "．" and in_title:
            symbols[i] = SIGN
        elif unit in "\"'＂＇":
            opened ^= {unit}
            symbols[i] = OPEN_QUOTE if unit in opened else CLOSE_QUOTE
