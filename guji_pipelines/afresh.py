"""Take an edition's marks out of a paragraph, so that the model can punctuate it afresh."""

from dataclasses import replace
from itertools import accumulate, compress
from typing import Any

import numpy as np
from spacy.tokens import Doc

from guji_components.extensions import RESTORED
from guji_components.units import (
    CLOSE_BRACKET,
    CLOSE_QUOTE,
    EXCLAMATION,
    MARKS,
    NUMBER,
    read_units,
    symbol_of,
)

from .formats.paragraphs import Paragraph


def _kept(text: str) -> tuple[list[bool], dict[int, str]]:
    """Say which characters stay, and give the marks that go by their offsets in what is left."""
    units, symbols = read_units(text)
    kept, marks, length, chinese = list[bool](), dict[int, str](), 0, False
    for unit, symbol in zip(units, symbols.tolist(), strict=True):
        # A mark after a Latin word or a number is that word's, and nothing would restore it.
        if goes := symbol <= EXCLAMATION and chinese:
            marks.setdefault(length, MARKS[symbol - 1])
        else:
            length += len(unit)
            chinese = symbol > NUMBER if symbol >= NUMBER - 1 else chinese
        kept += [not goes] * len(unit)
    return kept, marks


def without_marks(paragraph: Paragraph) -> tuple[Paragraph, list[dict[str, Any]]]:
    """Also return, for each passage, its old text, marks and the old offset of each character."""
    source = paragraph.text if paragraph.source is None else paragraph.source
    in_source, passages, editions = [True] * len(source), [], []
    for passage in paragraph:
        kept, marks = _kept(passage.text)
        for offset in (offset for offset, stays in enumerate(kept) if not stays):
            in_source[passage.in_source(offset)] = False
        places = list(compress(range(len(kept)), kept))
        editions.append({"text": passage.text, "marks": marks, "places": places})
        passages.append((passage, kept, places))
    moved, made = [0, *accumulate(in_source)], []
    main = [0, *accumulate(passages[0][1])]
    for passage, kept, places in passages:
        own = [0, *accumulate(kept)]
        runs = [(offset, moved[passage.in_source(old)]) for offset, old in enumerate(places)]
        pages = [(own[offset], name) for offset, name in passage.pages]
        text = "".join(compress(passage.text, kept))
        made.append(replace(passage, text=text, runs=runs, pages=pages, at=main[passage.at]))
    return replace(made[0], source="".join(compress(source, in_source)), notes=made[1:]), editions


def after_character(text: str, offset: int) -> int:
    """Move back over closing quotes and brackets, as a mark may stand on either side of them."""
    while offset > 1 and CLOSE_QUOTE <= symbol_of(text[offset - 1]) <= CLOSE_BRACKET:
        offset -= 1
    return offset


def keep_last_mark(doc: Doc, text: str, marks: dict[int, str]) -> None:
    """Give back the mark that ended the edition's paragraph, if the model has none there."""
    end = after_character(text, len(text.rstrip()))
    if marks and (last := max(marks)) >= end and RESTORED in doc.user_data:
        columns = doc.user_data[RESTORED]
        if not len(columns[0]) or columns[0][-1] < end:
            row = last, MARKS.index(marks[last]) + 1, 1
            pairs = zip(columns, row, strict=True)
            doc.user_data[RESTORED] = tuple(np.append(x, x.dtype.type(y)) for x, y in pairs)
