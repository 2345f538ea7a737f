"""Labels that follow by rule from what a corpus already has."""

import re
from dataclasses import replace

from guji_components.tagset import UNIVERSAL

from .labelled import ENTITY_OF_TAG, Passage

_TAG_OF_ENTITY = {label: tag for tag, label in ENTITY_OF_TAG.items()}
_TITLE = re.compile(r"(?<=《)\w+(?=》|·)|(?<=·)\w+(?=》)")


def titles(text: str) -> list[tuple[int, int, str]]:
    """What an editor put in 《》 is a BOOK."""
    return [(*match.span(), "BOOK") for match in _TITLE.finditer(text)]


def names_as_words(passage: Passage) -> Passage:
    """A person or a place is one word, tagged nr or ns, by the EvaHan guidelines."""
    words = [
        (a, b, _TAG_OF_ENTITY[label]) for a, b, label in passage.entities if label in _TAG_OF_ENTITY
    ]
    return replace(passage, words=words)


def evahan_paragraphs(sentences: list[Passage]) -> list[Passage]:
    """Join EvaHan's sentences into running text, and blank the tags that are typing errors."""
    paragraphs = [Passage("")]
    for sentence in sentences:
        paragraph = paragraphs[-1]
        at = len(paragraph.text)
        paragraph.text += sentence.text
        paragraph.words += [
            (at + a, at + b, tag * (tag in UNIVERSAL)) for a, b, tag in sentence.words
        ]
        paragraph.entities += [(at + a, at + b, label) for a, b, label in sentence.entities]
        if len(paragraph.text) > 300 or sentence.text[-1].isalpha():
            paragraphs.append(Passage(""))
    return [paragraph for paragraph in paragraphs if paragraph.text]
