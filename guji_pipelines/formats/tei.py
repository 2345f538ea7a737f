"""Read the text of a TEI document, CBETA's included, and know where each character stands in it."""

import re
from bisect import bisect_right
from operator import itemgetter
from typing import Any, NamedTuple

from .paragraphs import Builder, Paragraph
from .xml import local_name, parse_xml

_BLOCKS = re.compile(
    r"div\d?|p|ab|lg|l|caesura|head|item|cell|row|list|table|text|body|front|back|group|byline|trailer|sp"
    r"|speaker|stage|closer|opener|dateline|signed|salute|argument|epigraph|titlePart|entry|form"
    r"|def|sense|juan|jhead|docNumber|dialog|event|listWit|listBibl"
)
#: Kept, and not read: what is not the text, or is a reading that the editor rejected.
_UNREAD = {"teiHeader", "facsimile", "sourceDoc", "standOff", "fw", "mulu", "rdg", "rdgGrp", "del"}
_UNREAD |= {"desc", "figDesc", "figure", "index", "wit", "witDetail", "rt", "yin", "sg", "surplus"}
_REJECTED = {"sic", "orig", "abbr"}
#: Nothing is put inside these.
_WHOLE = {"g", "gap", "c", "pc", "w", "m"}
_LAYOUT = re.compile(r"[ \t]*[\r\n][ \t\r\n]*")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


class Run(NamedTuple):
    """Characters of a passage that stand side by side in an element."""

    offset: int
    parent: Any
    #: Their place in the parent's content, where each character and each child counts as one.
    place: int
    #: 0 if they all lie in the one child there.
    step: int = 1


class Tei:
    def __init__(self, content: bytes, name: str, encoding: str | None = None) -> None:
        self.root = parse_xml(content, name, encoding, comments=True)
        if (kind := local_name(self.root)) not in ("TEI", "TEI.2", "teiCorpus"):
            raise ValueError(f"{name} is not TEI: its root is <{kind}>")
        self.paragraphs: list[Paragraph] = []
        #: For each passage of each paragraph in turn.
        self.runs: list[list[Run]] = []
        self._builder, self._open, self._line = Builder(name), dict[int, list[Run]](), 0
        self._edition: dict[str, str | None] = {}
        self._walk(self.root)
        self._finish()

    def _finish(self) -> None:
        if self._line:
            self.paragraphs.append(paragraph := self._builder.finish(self._line))
            self.runs += [self._open.get(one.note, []) for one in paragraph]
        self._open, self._line = {}, 0

    def _add(self, text: str, parent: Any, index: int, step: int = 1) -> None:
        if text.strip() or (text and self._builder.offset):
            self._line = self._line or parent.sourceline or 1
            run = Run(self._builder.offset, parent, index, step)
            self._open.setdefault(self._builder.current, []).append(run)
            self._builder.text(text)

    def _text(self, text: str, parent: Any, index: int) -> None:
        """A line break in the file is no part of Chinese text, but parts Latin words."""
        start = 0
        for found in _LAYOUT.finditer(text):
            around = text[max(found.start() - 1, 0) : found.start()] + text[found.end() :][:1]
            self._add(text[start : found.start()], parent, index + start)
            if len(around) == 2 and around.isascii():
                self._add(" ", parent, index + found.start())
            start = found.end()
        self._add(text[start:], parent, index + start)

    def _walk(self, parent: Any) -> None:
        self._text(parent.text or "", parent, 0)
        index = len(parent.text or "")
        for element in parent:
            if local_name(element) and _is_read(element):
                self._element(element, index)
            self._text(element.tail or "", parent, index + 1)
            index += 1 + len(element.tail or "")

    def _element(self, element: Any, index: int) -> None:
        kind, builder = local_name(element), self._builder
        if kind == "pb":
            # Of the page numbers of several editions, the first edition's are cited.
            if self._edition.setdefault("ed", element.get("ed")) == element.get("ed"):
                builder.page(element.get("n", ""))
        elif kind in _WHOLE or (kind == "unclear" and not element.text and not len(element)):
            text = "" if kind == "gap" else "".join("".join(element.itertext()).split())
            self._add(text or "□", element.getparent(), index, 0)
        elif kind == "note":
            self._line = self._line or element.sourceline or 1
            builder.markup("（")
            builder.open_note()
            self._walk(element)
            builder.close_note()
            builder.markup("）")
        elif _BLOCKS.fullmatch(kind) and not builder.current:
            self._finish()
            self._walk(element)
            self._finish()
        else:
            self._walk(element)


def _is_read(element: Any) -> bool:
    kind = local_name(element)
    if kind == "t":
        # CBETA gives a term in several languages.
        return element.get(_LANGUAGE, "zh").startswith(("zh", "lzh"))
    if local_name(parent := element.getparent()) == "choice":
        options = [one for one in parent if local_name(one)]
        return element is next((x for x in options if local_name(x) not in _REJECTED), options[0])
    # CBETA's apparatus stands apart, and repeats the readings of the text.
    apart = element.get("type") == "apparatus" or (kind == "app" and "from" in element.attrib)
    return not apart and kind not in _UNREAD


def places(runs: list[Run], start: int, end: int) -> list[tuple[Any, int, int]]:
    """Return each parent that a range of a passage lies in, with the range of its content."""
    found = []
    for number in range(bisect_right(runs, start, key=itemgetter(0)) - 1, len(runs)):
        offset, parent, index, step = runs[number]
        if offset >= end:
            break
        stop = min(runs[number + 1].offset, end) if number + 1 < len(runs) else end
        first, last = (index + step * (at - offset) for at in (max(start, offset), stop - 1))
        found.append((parent, first, last + 1))
    return found
