"""Labels that follow by rule from what a corpus already has."""

import re
from collections import Counter
from dataclasses import replace

from guji_components.tagset import UNIVERSAL

from .labelled import ENTITY_OF_TAG, Passage

_TAG_OF_ENTITY = {label: tag for tag, label in ENTITY_OF_TAG.items()}
_TITLE = re.compile(r"(?<=《)\w+(?=》|·)|(?<=·)\w+(?=》)")
_TITLES = {*"公王帝上后主君", "太后", "太子", "皇后", "天子", "皇帝", "陛下"}
_FIRST_YEAR = re.compile(r"\b(\w\w)元年")
_NO_ERA = re.compile(
    "[公王帝侯宗祖后皇伯甲]$|^[其以是为自至于改称今占汉魏晋宋齐梁陈周隋唐秦]|[之为]|孝[惠文]"
)
_DATE = re.compile(r"(?=(\w\w)(?:[元一二三四五六七八九十]+年|[中初末]\b|年?间\b))")


def find_eras(histories: list[str]) -> set[str]:
    """An era's name is what opens clauses before 元年, and is no ruler's title or phrase."""
    counts = Counter(match[1] for text in histories for match in _FIRST_YEAR.finditer(text))
    return {name for name, count in counts.items() if count >= 3 and not _NO_ERA.search(name)}


def by_rule(text: str, eras: set[str]) -> Passage:
    """What an editor put in 《》 is a BOOK. An era's name in a date is a word and a TIME."""
    dates = [match.span(1) for match in _DATE.finditer(text) if match[1] in eras]
    books = [(*match.span(), "BOOK") for match in _TITLE.finditer(text)]
    dates = [(a, b) for a, b in dates if not any(c <= a < d for c, d, _ in books)]
    entities = sorted(books + [(*date, "TIME") for date in dates])
    return Passage(text, [(*date, "t") for date in dates], entities)


def trust_only(passage: Passage, *labels: str) -> Passage:
    """Blank the label of every other entity. So too of a bare title, such as 王, as a person."""
    entities = [
        (a, b, label * (label in labels and passage.text[a:b] not in _TITLES))
        for a, b, label in passage.entities
    ]
    return replace(passage, entities=entities)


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
