"""Clean collected texts into a corpus, and count it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..cleaning import clean
from ..files import replace_whole
from ..language import HAN, language_of, stop_words

#: A whole word must be this many times as common as the rarer of its two pieces.
_RATIO = 4
_TOKEN = re.compile(rf"{HAN}|(?:(?!{HAN})[^\W_])+")
_WHOLE = re.compile(r"[^\W\d_]+")


def rejoin(text: str, counts: Counter[str], stops: frozenset[str]) -> str:
    """Mend words that extraction split, such as "th is". `counts` are the corpus's words."""

    def split(first: str, second: str) -> bool:
        whole, unknown = first + second, [one for one in (first, second) if one not in stops]
        if not unknown or re.match(HAN, whole):
            return False
        if whole in stops and min(map(len, unknown)) <= 2:
            return True
        return counts[whole] >= _RATIO * min(counts[first], counts[second]) > 0

    last: re.Match | None = None
    parts, done = [], 0
    for word in _WHOLE.finditer(text):
        beside = last and text[last.end() : word.start()] == " " and word[0].islower()
        alone = last and (not last.start() or text[last.start() - 1] in " \n")
        # The e of e-commerce is no stray letter.
        alone = alone and not re.match(r"[-'’.]\w", text[word.end() : word.end() + 2])
        if last and beside and alone and split(last[0].lower(), word[0]):
            parts.append(text[done : last.end()])
            done, last = word.start(), None
        else:
            last = word
    return "".join(parts) + text[done:]


def _paragraphs(text: str) -> Iterator[str]:
    """A blank line ends one. A block that is too long for that ends at every line."""
    for block in re.split(r"\n\s*\n", text):
        yield from block.splitlines() if len(block) > 20_000 else [block]


def write_corpus(
    texts: Callable[[], Iterable[tuple[str, str]]], folder: Path, as_study: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """Read the (source, text) pairs twice. Return the figures, and what each duplicate repeats."""

    counts = Counter(word for _, text in texts() for word in _WHOLE.findall(text.lower()))
    first: dict[bytes, str] = {}
    repeats, languages, tokens, content = {}, Counter[str](), 0, 0
    with (
        replace_whole(folder / "corpus.txt") as plain,
        replace_whole(folder / "documents.jsonl") as listed,
    ):
        for source, raw in texts():
            language = language_of(raw.split("\n"))
            blocks = _paragraphs(rejoin(raw, counts, stops := stop_words(language)))
            lines = (clean(block) if as_study else " ".join(block.split()) for block in blocks)
            text = "\n".join(filter(None, lines))
            words = _TOKEN.findall(text.lower())
            if (
                earlier := first.setdefault(sha256("".join(words).encode()).digest(), source)
            ) != source:
                repeats[source] = earlier
                continue
            languages[language] += 1
            tokens, content = (
                tokens + len(words),
                content + sum(word not in stops for word in words),
            )
            plain.write(f"{text}\n".encode())
            record = json.dumps({"source": source, "text": text}, ensure_ascii=False)
            listed.write(f"{record}\n".encode(errors="replace"))
    figures = {"documents": len(first), "languages": dict(languages.most_common())}
    return figures | {"tokens": tokens, "tokens_without_stop_words": content}, repeats
