"""The input, the output and the progress bar of a command that streams text."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from guji_components.units import MAX_LENGTH

from ..files import refuse_as_input, replace_whole
from ..formats.text import CHINESE, STANDARD_INPUT, Encodings, Line, read_lines


@contextmanager
def transfer(
    files: list[Path] | None, output: Path | None, encoding: str | None, detect: Encodings = CHINESE
) -> Iterator[tuple[Iterator[Line], BinaryIO]]:
    """Yield the lines of all the files, and where to write."""
    files = files or [STANDARD_INPUT]
    named = [path for path in files if path != STANDARD_INPUT]
    output = None if output == STANDARD_INPUT else output
    size = sum(path.stat().st_size for path in named)
    for path in named:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "is a folder; name the files in it", path)
    refuse_as_input(output, named)

    # The bar appears after a second, on a terminal that the output is not also written to.
    quiet = not sys.stderr.isatty() or (output is None and sys.stdout.isatty())
    total = size if named == files else None
    with (
        replace_whole(output) if output else nullcontext(sys.stdout.buffer) as target,
        tqdm(total=total, unit="B", unit_scale=True, delay=1, leave=False, disable=quiet) as bar,
    ):
        yield _lines(files, encoding, detect, bar.update), target
        target.flush()


def _lines(
    files: list[Path], encoding: str | None, detect: Encodings, progress: Callable[[int], Any]
) -> Iterator[Line]:
    for file_number, path in enumerate(files, 1):
        name = os.fsencode(path).decode(errors="replace") if len(files) > 1 else None
        # Without a line break, a file's last line would run into the next file's first.
        between = "\n" if file_number < len(files) else ""
        lines = read_lines(path, encoding, detect=detect, longest=MAX_LENGTH, progress=progress)
        for number, line in enumerate(lines, 1):
            text = line.rstrip("\r\n")
            yield Line(text, line[len(text) :] or between, number, name, file_number)
