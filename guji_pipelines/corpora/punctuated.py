"""Read clean, punctuated paragraphs from the two raw-text corpora."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import NamedTuple

#: The Twenty-Four Histories, by their folder names in Classical-Modern.
HISTORIES = frozenset(
    "史记 汉书 后汉书 三国志 晋书 宋书 南齐书 梁书 陈书 魏书 北齐书 周书 隋书 南史 北史 "  # noqa: SIM905
    "旧唐书 新唐书 旧五代史 新五代史 宋史 辽史 金史 元史 明史".split()
)
_TEST_PERCENT, _DEV_PERCENT = 2, 1

_LINE_BREAK = re.compile(r"<br ?/?>")
_MARKUP = re.compile(r"<[^<>]*>|&\w+;|\[[^\[\]]{0,4}\]|〔[一二三四五六七八九〇○０十]+〕|[①-⑳*\s]")
_NOTE = re.compile(r"〈([^〈〉]*)〉|（([^（）]*)）|\(([^()]*)\)")
_UNUSABLE = re.compile(r"[A-Za-z0-9．∶]|[，、：；][，。、：；]|。[，。、]|^[，。、：；？！]")
_MODERN = re.compile("[的这這们們吗嗎呢]|什么|什麼")
_MARK = re.compile("[，。、：；？！]")
_ENDING = re.compile("[。？！：][」』”’]*$")
_LONGEST_RUN, _LONGEST_MEAN_RUN = 40, 12


class Chapter(NamedTuple):
    name: str
    #: train, dev or test.
    split: str
    paragraphs: list[str]


def split_of(chapter: str) -> str:
    """Assign `book/…/chapter` to a split by a hash of that name. Only histories are held out."""
    if chapter.split("/")[0] not in HISTORIES:
        return "train"
    percent = int.from_bytes(sha256(chapter.encode()).digest()[:8], "big") % 100
    if percent < _TEST_PERCENT:
        return "test"
    return "dev" if percent < _TEST_PERCENT + _DEV_PERCENT else "train"


def clean_paragraphs(text: str) -> list[str]:
    """Return the fully punctuated classical paragraphs of a file.

    Markup goes, and a bracketed note becomes a paragraph of its own. Headings, modern
    commentary, damaged lines and lines with too few marks to trust are left out.
    """
    paragraphs: list[str] = []
    for line in _LINE_BREAK.sub("\n", text).splitlines():
        line = _MARKUP.sub("", line)
        notes = ["".join(groups) for groups in _NOTE.findall(line)]
        paragraphs += filter(_is_clean, [_NOTE.sub("", line), *notes])
    return paragraphs


def _is_clean(paragraph: str) -> bool:
    if len(paragraph) < 6 or not _ENDING.search(paragraph) or _UNUSABLE.search(paragraph):
        return False
    runs = _MARK.split(paragraph)
    return (
        max(map(len, runs)) <= _LONGEST_RUN
        and len(paragraph) <= _LONGEST_MEAN_RUN * len(runs)
        and len(_MODERN.findall(paragraph)) * 100 <= len(paragraph)
    )


def read_classical_modern(files: Iterable[tuple[str, bytes]]) -> Iterator[Chapter]:
    """Read (`book/…/chapter/text.txt`, content) pairs."""
    for path, content in files:
        name = path.removesuffix("/text.txt")
        yield Chapter(name, split_of(name), clean_paragraphs(content.decode("utf-8-sig")))


def read_chinesenotes(files: Iterable[tuple[str, bytes]]) -> Iterator[Chapter]:
    """Read (`work/work001.txt`, content) pairs. Files numbered 000 are introductions."""
    for path, content in files:
        if not re.search(r"000p?\.txt$", path):
            yield Chapter(path, "train", clean_paragraphs(content.decode("utf-8-sig")))
