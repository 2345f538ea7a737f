"""Find the entities in running text."""

import re
from collections.abc import Iterable, Iterator

from ..columns.sentences import ends_sentence
from ..words import Word, find_words, plain
from .model import Found, Tagger

_PARAGRAPH = re.compile(r"\n\s*\n|\r\s*\r|[\f\u2029]")
#: About this many words are tagged at a time.
_BATCH = 16_000


def _sentences(text: str) -> Iterator[list[Word]]:
    """A line's end is only a space, but a blank line ends a sentence."""
    sentence: list[Word] = []
    for word in find_words(text):
        if sentence and (
            _PARAGRAPH.search(text, sentence[-1].end, word.start) or _ends(sentence, word)
        ):
            yield sentence
            sentence = []
        sentence.append(word)
    if sentence:
        yield sentence


def _ends(sentence: list[Word], following: Word) -> bool:
    last = [word.text for word in sentence[-2:]]
    # The tagger decides about what may be an abbreviation in a name, such as Prof. or Eidgen.
    if last[-1] == "." and last[0].istitle() and len(last[0]) < 8:
        return False
    return ends_sentence([*last, following.text], len(last))


def tag_texts(tagger: Tagger, texts: Iterable[str]) -> Iterator[list[Found]]:
    """Yield the entities of each text. Their starts and ends count its characters."""
    results: list[list[Found]] = []
    waiting: list[tuple[list[Found], list[Word]]] = []
    size = 0
    for text in texts:
        results.append([])
        size += 1
        for sentence in _sentences(text):
            waiting.append((results[-1], sentence))
            if (size := size + len(sentence)) >= _BATCH:
                _tag(tagger, waiting)
                yield from results[:-1]
                results, waiting, size = results[-1:], [], 0
    _tag(tagger, waiting)
    yield from results


def _tag(tagger: Tagger, waiting: list[tuple[list[Found], list[Word]]]) -> None:
    found = tagger.find([tuple(plain(word.text) for word in words) for _, words in waiting])
    for (result, words), entities in zip(waiting, found, strict=True):
        for start, end, label, score in entities:
            result.append(Found(words[start].start, words[end - 1].end, label, score))


def tag_text(tagger: Tagger, text: str) -> list[Found]:
    return next(tag_texts(tagger, [text]))
