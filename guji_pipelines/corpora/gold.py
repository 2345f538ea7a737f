"""Make gold Docs, for `spacy train`, `spacy evaluate` and `guji evaluate`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from guji_components.batch import write_columns
from guji_components.extensions import ENTITY_LABELS, PARTIAL_WORDS, RESTORED
from guji_components.units import NUMBER, STOP, read_units, split_units
from guji_components.view import View

from ..conversion import Script, convert
from ..corrections.work import SUFFIX, Work
from ..formats.text import name_of, read_lines
from .kinds import Format
from .labelled import ENTITY_OF_TAG, Passage, read_bio, read_evahan, without_punctuation


def labelled_doc(vocab: Vocab, passage: Passage, labels: Sequence[str], *, complete: bool) -> Doc:
    """Make a Doc that has all its entities of these `labels`, and all its words if `complete`.

    An entity with an empty label marks a stretch about which nothing is known.
    """
    text = passage.text
    cuts = {0, *accumulate(map(len, split_units(text)))}
    for start, end, _ in passage.words:
        cuts.difference_update(range(start + 1, end))
    cuts.update(edge for one in passage.words + passage.entities for edge in one[:2])
    edges = sorted(cuts)
    token_at = {offset: i for i, offset in enumerate(edges)}
    words = [text[start:end] for start, end in pairwise(edges)]
    tags, ents = [""] * len(words), ["O"] * len(words)
    for start, _, tag in passage.words:
        tags[token_at[start]] = tag
    for start, end, label in passage.entities:
        first, stop = token_at[start], token_at[end]
        known = [f"B-{label}"] + [f"I-{label}"] * (stop - first - 1)
        ents[first:stop] = known if label else [""] * len(known)
    user_data = {ENTITY_LABELS: list(labels), PARTIAL_WORDS: not complete}
    return Doc(vocab, words, [False] * len(words), tags=tags, ents=ents, user_data=user_data)


def punctuated_doc(vocab: Vocab, paragraph: str) -> Doc:
    """Make a Doc of the paragraph's bare characters, with its marks as the ones to restore."""
    units, symbols = read_units(paragraph)
    view = View.of([symbols])
    words = [units[i] for i in view.index.tolist()]
    # Latin words and numbers would run together without the marks and spaces between them.
    foreign = view.codes <= NUMBER
    spaces = foreign & np.roll(foreign, -1) & ~view.last
    doc = Doc(vocab, words, spaces.tolist())
    ends = np.cumsum([len(word) for word in words] + spaces, dtype=np.int32) - spaces
    marked = view.marks > 0
    doc.user_data[RESTORED] = ends[marked], view.marks[marked], np.ones(marked.sum(), np.float32)
    doc.user_data[PARTIAL_WORDS] = True
    starts = np.where(np.roll(view.marks >= STOP, 1) | view.first, 1, -1)
    write_columns(doc, [SENT_START], starts.astype(np.uint64))
    return doc


def detect_format(lines: Sequence[str]) -> Format:
    """Tell the format of a gold file. Its reader then names any line that does not fit."""
    if any(re.search(r"[\s,;]\"?[BIMESUL]-[A-Za-z]|^\S+\s+O\s*$", line) for line in lines):
        return Format.BIO
    if any(re.search(r"[^\x00-\x7f]/[A-Za-z]+(\s|$)", line) for line in lines):
        return Format.EVAHAN
    text = "".join(lines)
    if len(re.findall("[!-~]", text)) > len(text) / 3:
        raise ValueError("neither word/tag, BIO nor punctuated Chinese; name its --format")
    return Format.PUNCTUATED


def read_gold(
    vocab: Vocab,
    lines: Iterable[str],
    format_: Format | None = None,
    *,
    simplified: bool = False,
    script: Script | None = None,
    stripped: bool = False,
) -> Iterator[Doc]:
    """Read a gold file, if asked with its punctuation stripped, or in another script.

    `simplified` converts with stock OpenCC, and `script` with our converter.
    """
    lines = list(lines)
    format_ = format_ or detect_format(lines)
    if format_ == Format.PUNCTUATED:
        passages = [Passage(line) for line in lines]
    else:
        passages = list((read_evahan if format_ == Format.EVAHAN else read_bio)(lines))
    if simplified:
        from opencc import OpenCC

        simplify = OpenCC("t2s").convert
        passages = [replace(passage, text=simplify(passage.text)) for passage in passages]
    if script:
        texts = convert("\n".join(passage.text for passage in passages), script).split("\n")
        passages = [replace(one, text=text) for one, text in zip(passages, texts, strict=True)]

    if format_ == Format.PUNCTUATED:
        docs = [punctuated_doc(vocab, passage.text) for passage in passages]
        if any(map(len, docs)) and not any(doc._.marks for doc in docs):
            raise ValueError("no tags, labels or punctuation, so nothing to score or learn")
    else:
        labels = sorted({label for passage in passages for _, _, label in passage.entities})
        complete = format_ == Format.EVAHAN
        labels = list(ENTITY_OF_TAG.values()) if complete else labels
        if stripped:
            passages = list(map(without_punctuation, passages))
        docs = [labelled_doc(vocab, passage, labels, complete=complete) for passage in passages]
    return (doc for doc in docs if len(doc))


def read_gold_file(
    vocab: Vocab, path: Path, encoding: str | None, format_: Format | None, **changes: Any
) -> list[Doc]:
    """As `read_gold`, with errors that name the file. It also reads `.spacy` and `.guji`."""
    if path.suffix in (".spacy", SUFFIX) and any(changes.values()):
        raise ValueError(f"{path} is scored as it is; give the text it was made from")
    if path.suffix == SUFFIX:
        docs = Work(path).gold(vocab)
    elif path.suffix == ".spacy":
        docs = list(DocBin().from_disk(path).get_docs(vocab))
    else:
        lines = list(read_lines(path, encoding))
        try:
            docs = list(read_gold(vocab, lines, format_, **changes))
        except ValueError as error:
            raise ValueError(f"{name_of(path)}: {error}") from None
    if not docs:
        raise ValueError(f"{name_of(path)} has no text")
    return docs
