"""Parse labelled text: EvaHan's `word/tag` lines, and entities in BIO or BIOES."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress

from guji_components.units import SIGN, symbol_of

#: Other corpora's names for our entity labels.
_LABELS = {"PER": "PERSON", "OFI": "OFFICE", "JOB": "OFFICE", "BOO": "BOOK"}
#: The EvaHan tags that name entities.
ENTITY_OF_TAG = {"nr": "PERSON", "ns": "LOC", "t": "TIME"}
#: The training file spells three tags as they were before the guidelines renamed them.
_RENAMED_TAGS = {"sv": "vs", "yv": "vy", "wv": "vw"}
_WORD = re.compile(r"(.+)/([A-Za-z]+)")
_ENTITY_TAG = re.compile(r"O|[BIMES]-\w+")

#: A start offset, an end offset and a label.
Stretch = tuple[int, int, str]


@dataclass
class Passage:
    text: str
    #: Words and their tags. An empty tag is unknown.
    words: list[Stretch] = field(default_factory=list)
    entities: list[Stretch] = field(default_factory=list)


def read_evahan(lines: Iterable[str], *, lenient: bool = False) -> Iterator[Passage]:
    """Read a passage from each line. `lenient` keeps a malformed token as an untagged word."""
    for number, line in enumerate(lines, 1):
        passage = Passage("")
        for token in line.split():
            if match := _WORD.fullmatch(token):
                word, tag = match[1], _RENAMED_TAGS.get(match[2], match[2])
            elif lenient:
                word, tag = re.sub(r"\.[a-z]+$", "", token), ""
            else:
                raise ValueError(f"line {number}: {token[:30]!r} is not word/tag")
            if passage.text[-1:].isalnum() and passage.text[-1].isascii() and word[0].isascii():
                passage.text += " "
            start = len(passage.text)
            passage.text += word
            passage.words.append((start, len(passage.text), tag))
        passage.entities = [
            (start, end, ENTITY_OF_TAG[tag])
            for start, end, tag in passage.words
            if tag in ENTITY_OF_TAG
        ]
        if passage.text:
            yield passage


def read_bio(lines: Iterable[str]) -> Iterator[Passage]:
    """Read rows of `character label`, with a blank line between passages."""
    rows: list[list[str]] = []
    for number, line in enumerate(lines, 1):
        row = line.split()
        if row == ["O"] and line[0].isspace():
            row.insert(0, line[0])
        if row and (len(row) != 2 or not _ENTITY_TAG.fullmatch(row[1])):
            raise ValueError(
                f"line {number}: {line.strip()[:30]!r} is not a character and a label "
                "such as B-PER or O"
            )
        if row:
            rows.append(row)
        elif rows:
            yield tagged_passage(*zip(*rows, strict=True))
            rows = []
    if rows:
        yield tagged_passage(*zip(*rows, strict=True))


def tagged_passage(characters: Sequence[str], tags: Sequence[str]) -> Passage:
    """Join characters that have BIO or BIOES tags. A stray I or E starts an entity."""
    entities: list[Stretch] = []
    start, previous = 0, "O"
    for character, tag in zip(characters, tags, strict=True):
        end = start + len(character)
        if tag[0] in "IME" and previous[0] in "BIM" and previous[2:] == tag[2:]:
            entities[-1] = (entities[-1][0], end, entities[-1][2])
        elif tag != "O":
            entities.append((start, end, _LABELS.get(tag[2:], tag[2:])))
        start, previous = end, tag
    return Passage("".join(characters), entities=entities)


def without_punctuation(passage: Passage) -> Passage:
    """Take out every mark, quote and bracket, and the words that consist of them."""
    kept = [symbol_of(character) > SIGN for character in passage.text]
    moved = [0, *accumulate(kept)]

    def move(stretches: list[Stretch]) -> list[Stretch]:
        return [(moved[a], moved[b], label) for a, b, label in stretches if moved[a] < moved[b]]

    return Passage(
        "".join(compress(passage.text, kept)), move(passage.words), move(passage.entities)
    )


def format_evahan(passage: Passage) -> str:
    return " ".join(f"{passage.text[start:end]}/{tag or 'x'}" for start, end, tag in passage.words)


def format_bio(passage: Passage) -> str:
    tags = ["O"] * len(passage.text)
    for start, end, label in passage.entities:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return "".join(
        f"{character}\t{tag}\n" for character, tag in zip(passage.text, tags, strict=True)
    )
