"""A paragraph of an edition: its main text, its notes, and where each character came from."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from guji_components.units import MAX_LENGTH

_FIRST = itemgetter(0)


@dataclass
class Paragraph:
    text: str = ""
    #: The line, row or paragraph of the file at which it starts.
    number: int = 1
    #: Its line ending, if it has one.
    ending: str = "\n"
    #: The file's name, if there are several or the format shows it, and its place among them.
    file: str | None = None
    file_number: int = 1
    #: The paragraph as the file has it, with line breaks, markup and notes, if that is not `text`.
    source: str | None = None
    #: Offsets at which `text` runs on unbroken, each with its offset in the main text's `source`.
    runs: list[tuple[int, int]] = field(default_factory=list)
    #: Offsets at which a page starts, with its name.
    pages: list[tuple[int, str]] = field(default_factory=list)
    notes: list[Paragraph] = field(default_factory=list)
    #: For a note: its offset in the main text, and its number among that text's notes, from 1.
    at: int = 0
    note: int = 0

    def __iter__(self) -> Iterator[Paragraph]:
        """Yield the passages that are analysed apart: the main text, then each note."""
        yield self
        yield from self.notes

    @property
    def size(self) -> int:
        return sum(len(one.text) + 1 for one in self)

    def named(self, file: str | None, file_number: int = 1) -> Paragraph:
        for passage in self:
            passage.file, passage.file_number = file, file_number
        return self

    def in_source(self, offset: int) -> int:
        """Return the offset in the source of the character at `offset`."""
        if not self.runs:
            return offset
        start, there = self.runs[bisect_right(self.runs, offset, key=_FIRST) - 1]
        return there + offset - start

    def page_at(self, offset: int) -> str:
        place = bisect_right(self.pages, offset, key=_FIRST)
        return self.pages[place - 1][1] if place else ""

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Paragraph:
        paragraph = cls(**saved)
        paragraph.notes = list(map(cls.from_dict, saved["notes"]))
        return paragraph


class Builder:
    """Make paragraphs from a stream of text, markup, page breaks and the edges of notes."""

    def __init__(self, name: str) -> None:
        self._name, self._page = name, ""
        self._begin()

    def _begin(self) -> None:
        self._passages, self._texts = [Paragraph()], list[list[str]]([[]])
        self._lengths, self._source, self._length = [0], list[str](), 0
        #: The passage being written: 0 for the main text.
        self.current = 0
        self._depth = 0

    def __len__(self) -> int:
        return self._length

    @property
    def offset(self) -> int:
        return self._lengths[self.current]

    def text(self, text: str, *, in_source: bool = True) -> None:
        if not text:
            return
        own, offset = self._passages[self.current], self.offset
        if self._page and own.page_at(offset) != self._page:
            own.pages.append((offset, self._page))
        if not own.runs or own.in_source(offset) != self._length:
            own.runs.append((offset, self._length))
        self._texts[self.current].append(text)
        self._lengths[self.current] += len(text)
        if self.offset > MAX_LENGTH:
            raise ValueError(
                f"{self._name} has a paragraph of more than {MAX_LENGTH:,} characters. Break it up."
            )
        self.markup(text * in_source)

    def markup(self, text: str) -> None:
        """Keep something in the source, and out of the text."""
        self._source.append(text)
        self._length += len(text)

    def page(self, name: str) -> None:
        self._page = name

    def open_note(self, *, continues: bool = False) -> None:
        """A note in a note is part of it. So, if it `continues`, is one that follows at once."""
        self._depth += 1
        if self._depth > 1:
            return
        if not (continues and self._passages[1:] and self._passages[-1].at == self.offset):
            self._passages.append(Paragraph(at=self.offset, note=len(self._passages)))
            self._texts.append([])
            self._lengths.append(0)
        self.current = len(self._passages) - 1

    def close_note(self) -> None:
        self._depth = max(self._depth - 1, 0)
        self.current *= bool(self._depth)

    def finish(self, number: int, ending: str = "\n") -> Paragraph:
        main, *notes = self._passages
        for passage, parts in zip(self._passages, self._texts, strict=True):
            passage.text, passage.number = "".join(parts), number
        main.source, main.notes, main.ending = "".join(self._source), notes, ending
        self._begin()
        return main
