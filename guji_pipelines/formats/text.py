"""Stream the lines of a text file in any of the usual encodings."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import chardet

from guji_components.units import MAX_LENGTH

STANDARD_INPUT = Path("-")
#: The encodings to detect, under the names that users know them by.
Encodings = dict[str, tuple[str, ...]]
UNICODE: Encodings = {
    "UTF-8": ("utf-8", "utf-8-sig"),
    "UTF-16": ("utf-16", "utf-16-le", "utf-16-be"),
}
CHINESE = UNICODE | {"GB18030": ("gb18030",), "Big5": ("big5hkscs",)}
_HEAD_BYTES = 200_000


class Line(NamedTuple):
    text: str
    ending: str
    number: int
    #: The name of the input file and its place among the inputs, when there are several.
    file: str | None = None
    file_number: int = 1


class _Replay(io.RawIOBase):
    """A stream whose head was already read, as a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: BinaryIO, progress: Callable[[int], Any]) -> None:
        self._head, self._rest, self._progress = io.BytesIO(head), rest, progress

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._head.readinto(buffer)
        if not count and len(self._head.getbuffer()) == _HEAD_BYTES:
            count = self._rest.readinto(buffer)  # type: ignore[attr-defined]
        self._progress(count)
        return count


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def _is_garbled(text: str) -> bool:
    """Big5 with an editor's own characters (造字) is valid GB18030, full of private-use ones."""
    return len(re.findall("[\ue000-\uf8ff]", text)) > 2 + len(text) / 10


def _detect(content: bytes, among: Encodings) -> str | None:
    known = [one for family in among.values() for one in family]
    options: dict[str, Any] = {"include_encodings": known, "no_match_encoding": None}
    found = chardet.detect(content, compat_names=False, max_bytes=len(content) + 1, **options)
    encoding = found["encoding"]
    if encoding == "gb18030" and _is_garbled(content.decode(encoding, "ignore")):
        return None
    # Windows writes Big5 as cp950, whose ‧ and ～ the other tables read as • and ∼.
    return "cp950" if encoding == "big5hkscs" else encoding


def read_lines(path: Path, encoding: str | None = None, **options: Any) -> Iterator[str]:
    """As `decode_lines`, for a file or standard input."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
        yield from decode_lines(file, name_of(path), encoding, **options)


def decode_lines(
    file: BinaryIO,
    name: str,
    encoding: str | None = None,
    *,
    detect: Encodings = CHINESE,
    longest: int = sys.maxsize - 3,
    progress: Callable[[int], Any] = lambda count: None,
) -> Iterator[str]:
    """Yield each line with its line ending, without any byte order mark.

    A line of more than `longest` characters is refused. `progress` is told of the bytes read.
    """
    head = file.read(_HEAD_BYTES)
    if encoding is None:
        encoding = _detect(head, detect)
    if encoding is None:
        *others, last = detect
        raise ValueError(
            f"{name} is not text in {', '.join(others)} or {last}. "
            "If it is text, name its encoding with --encoding."
        )
    try:
        text = io.TextIOWrapper(
            io.BufferedReader(_Replay(head, file, progress)), encoding, newline=""
        )
    except LookupError:
        raise ValueError(f"{encoding!r} is not a text encoding") from None
    number = 0
    try:
        for number, line in enumerate(iter(lambda: text.readline(longest + 3), ""), 1):
            line = line.removeprefix("\ufeff") if number == 1 else line
            if len(line.rstrip("\r\n")) > longest:
                raise ValueError(
                    f"{name}, line {number}: longer than {longest:,} characters. "
                    "Break it into paragraphs."
                )
            yield line
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise ValueError(
            f"{name} is not valid {encoding} ({reason}, in line {number + 1} or soon after). "
            "It is damaged, or needs another --encoding."
        ) from None


def decode(content: bytes, encoding: str | None = None) -> str:
    """Decode a whole file. With all its bytes to go by, Windows-1252 can be told from UTF-8 too."""
    found = encoding or _detect(content, CHINESE | {"Windows-1252": ("cp1252",)})
    try:
        return content.decode(found or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"its text cannot be decoded ({error}); save it as UTF-8") from None


def read_paragraphs(files: Iterable[Path], encoding: str | None) -> Iterator[str]:
    """Yield the lines of a corpus that are not blank, without the whitespace around them."""
    for path in files:
        yield from filter(None, map(str.strip, read_lines(path, encoding, longest=MAX_LENGTH)))
