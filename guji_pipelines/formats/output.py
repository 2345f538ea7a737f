"""The output formats: what each writes for a paragraph, and how the pieces become a file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import orjson
from spacy.tokens import DocBin

from . import indexes, pages, writers
from .annotated import Annotated
from .tables import BOM, csv_rows
from .tei import Tei
from .tei_markup import mark_up

Writer = Callable[[Iterable[Annotated]], bytes]


def _joined(write: Callable[[Annotated], bytes], paragraphs: Iterable[Annotated]) -> bytes:
    return b"".join(map(write, paragraphs))


def _each(write: Callable) -> Writer:
    return partial(_joined, lambda annotated: b"".join(map(write, annotated)))


def _docbin(paragraphs: Iterable[Annotated]) -> bytes:
    docs = DocBin(store_user_data=True)
    for passage in (one for annotated in paragraphs for one in annotated):
        passage.doc.user_data["guji.origin"] = writers.origin(passage)
        docs.add(passage.doc)
    return docs.to_bytes()


WRITERS: dict[str, Writer] = {
    "jsonl": _each(writers.jsonl),
    "conllu": _each(writers.conllu),
    "evahan": _each(writers.evahan),
    "spans": _each(writers.spans),
    "side-by-side": _each(writers.side_by_side),
    "punctuated": partial(_joined, writers.punctuated),
    "translated": partial(_joined, writers.translated),
    "tei": partial(_joined, pages.tei),
    "html": partial(_joined, pages.html),
    "csv": partial(_joined, indexes.names),
    "differences": partial(_joined, indexes.differences),
    "spacy": _docbin,
}
_SUFFIXES = {"tei": "xml", "differences": "csv", "side-by-side": "tsv"}
_SUFFIXES |= dict.fromkeys(("evahan", "punctuated", "translated"), "txt")


def suffix_of(format_: str) -> str:
    return "." + _SUFFIXES.get(format_, format_)


def piece_format(format_: str, tei: Tei | None) -> str:
    """For TEI from TEI, only the annotation is written, and the document takes it in afterwards."""
    return "spans" if format_ == "tei" and tei else format_


def whole(format_: str, pieces: Iterable[bytes], title: str, tei: Tei | None) -> Iterator[bytes]:
    """Yield the file, given the pieces of `piece_format`."""
    if format_ == "tei" and tei:
        yield mark_up(tei, (orjson.loads(line) for piece in pieces for line in piece.splitlines()))
    elif format_ == "spacy":
        docs = DocBin(store_user_data=True)
        for piece in pieces:
            docs.merge(DocBin(store_user_data=True).from_bytes(piece))
        yield docs.to_bytes()
    elif format_ in ("tei", "html"):
        yield pages.head(pages.TEI_HEAD if format_ == "tei" else pages.HTML_HEAD, title)
        yield from pieces
        yield (pages.TEI_FOOT if format_ == "tei" else pages.HTML_FOOT).encode()
    else:
        if header := {"csv": indexes.NAMES, "differences": indexes.DIFFERENCES}.get(format_):
            yield BOM + csv_rows([header])
        yield from pieces
