"""The language `lzh`, Classical Chinese, with a tokenizer that makes one token of each unit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import LIKE_NUM
from spacy.language import BaseDefaults, Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, load_config_from_str, registry
from spacy.vocab import Vocab

from . import extensions
from .units import MAX_LENGTH, read_units

#: The key in `doc.user_data` of the text and its symbols, until units are merged into words.
SYMBOLS = "guji.symbols"
_NUMERALS = frozenset("〇零一二三四五六七八九十廿卅卌百千萬万億亿")


class UnitTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        units, symbols = read_units(text)
        return Doc(self.vocab, units, [False] * len(units), user_data={SYMBOLS: (text, symbols)})


@registry.tokenizers("guji.UnitTokenizer.v1")
def create_tokenizer() -> Callable[[Language], UnitTokenizer]:
    return lambda nlp: UnitTokenizer(nlp.vocab)


def text_and_symbols(doc: Doc) -> tuple[str, NDArray[np.int32]]:
    """Return the text of a Doc whose tokens are still units, and the symbol of each token."""
    stored = doc.user_data.get(SYMBOLS)
    if stored is None or len(stored[1]) != len(doc):
        units, symbols = read_units(text := doc.text)
        if units != [token.text for token in doc]:
            raise ValueError(
                "Guji components need a token for each character, but this Doc has words. "
                "Pass its text, use the language 'lzh', and keep the merger after the others."
            )
        stored = doc.user_data[SYMBOLS] = text, symbols
    return stored


def like_num(text: str) -> bool:
    return _NUMERALS.issuperset(text) or text.replace(",", "").replace(".", "").isdigit()


class ClassicalChineseDefaults(BaseDefaults):
    config = load_config_from_str('[nlp]\n[nlp.tokenizer]\n@tokenizers = "guji.UnitTokenizer.v1"')
    lex_attr_getters = {LIKE_NUM: like_num}  # noqa: RUF012
    writing_system = {"direction": "ltr", "has_case": False, "has_letters": False}  # noqa: RUF012


class ClassicalChinese(Language):
    lang = "lzh"
    Defaults = ClassicalChineseDefaults

    def __init__(self, *args: Any, max_length: int = MAX_LENGTH, **kwargs: Any) -> None:
        super().__init__(*args, max_length=max_length, **kwargs)


extensions.register()
