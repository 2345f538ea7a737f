"""Annotate a folder into a folder: each output whole, none made twice, no stop at a bad file."""

import errno
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from .files import fingerprint, replace_whole, text_files
from .formats.editions import SUFFIXES, Reading, open_edition, printable
from .formats.output import piece_format, suffix_of, whole
from .formats.tei import Tei
from .streaming import Chunk, chunks_of, render
from .task import Task

#: In the output folder: the settings, and then a line for each file that was begun.
JOURNAL = ".guji-library.jsonl"
FORMAT = 1


@dataclass(eq=False)
class _File:
    name: str
    target: Path
    fingerprint: str = ""
    tei: Tei | None = None
    #: Set by the reader, which runs ahead of the writer.
    error: Exception | None = None


@dataclass
class Outcome:
    written: int
    #: Files that an earlier run finished.
    kept: int
    #: Why each of the others has no output.
    failures: list[str]
    #: Files of kinds that are not read.
    others: int


def _earlier(output: Path, settings: dict[str, Any]) -> dict[str, str]:
    """Return the fingerprint of each input whose output, if it exists, was made from it."""
    journal = output / JOURNAL
    if not journal.exists():
        if output.exists() and not output.is_dir():
            raise ValueError(f"{output} is a file, and the output for a folder is a folder")
        if output.exists() and any(one.name[0] != "." for one in output.iterdir()):
            raise ValueError(f"{output} has other files in it; choose an empty folder")
        with replace_whole(journal) as file:
            file.write(json.dumps(settings).encode() + b"\n")
    # A kill may have left half a line after the last line break.
    *lines, unfinished = journal.read_bytes().split(b"\n")
    with journal.open("r+b") as file:
        file.truncate(journal.stat().st_size - len(unfinished))
    before, *entries = map(json.loads, lines)
    if changed := [name for name, value in settings.items() if before.get(name) != value]:
        raise ValueError(
            f"{output} was begun with another {' and '.join(changed)}, as {journal} shows. "
            "Give the same to resume, or choose another folder."
        )
    for partial in output.rglob(".*.partial"):
        partial.unlink()
    return dict(entries)


def annotate_library(
    folder: Path,
    output: Path,
    task: Task,
    reading: Reading,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Outcome:
    if folder.resolve().is_relative_to(output.resolve()):
        raise ValueError(f"{output} holds the input; choose another folder")
    inside = output.resolve()
    paths = [one for one in text_files([folder], SUFFIXES) if inside not in one.resolve().parents]
    # Word and Excel keep such a file beside one that is open.
    paths = [path for path in paths if not path.name.startswith("~$")]
    settings = {"journal": FORMAT, **task.stamp(), **asdict(reading)}
    # Reading a file again is what a user does about a failure, so it may be read another way.
    del settings["encoding"]
    earlier = _earlier(output, json.loads(json.dumps(settings)))
    visible = (
        x for x in folder.rglob("[!.]*") if x.is_file() and inside not in x.resolve().parents
    )
    outcome = Outcome(0, 0, [], sum(one.suffix.lower() not in SUFFIXES for one in visible))

    def jobs() -> Iterator[tuple[_File, Chunk | None]]:
        for path in progress(paths):
            name = path.relative_to(folder)
            file = _File(name.as_posix(), output / f"{name}{suffix_of(task.format)}")
            try:
                file.fingerprint = fingerprint(path)
                if earlier.get(file.name) == file.fingerprint and file.target.exists():
                    outcome.kept += 1
                    continue
                paragraphs, file.tei = open_edition(path, reading)
                named = (one.named(printable(Path(file.name))) for one in paragraphs)
                for chunk in chunks_of(named, piece_format(task.format, file.tei)):
                    yield file, chunk
            except Exception as error:
                # A damaged file raises whatever the library that reads it likes.
                plain = isinstance(error, OSError | ValueError)
                file.error = error if plain else ValueError(f"{path} cannot be read: {error!r}")
            yield file, None

    def checked(file: _File, results: Iterable[tuple[_File, bytes]]) -> Iterator[bytes]:
        yield from filter(None, map(itemgetter(1), results))
        if file.error:
            raise file.error

    with (
        closing(render(task, jobs(), workers, ray)) as results,  # type: ignore[type-var]
        (output / JOURNAL).open("ab", buffering=0) as journal,
    ):
        for file, own in groupby(results, itemgetter(0)):
            try:
                # An output that exists was made from the last fingerprint in the journal.
                file.target.unlink(missing_ok=True)
                journal.write(json.dumps([file.name, file.fingerprint]).encode() + b"\n")
                title = printable(Path(Path(file.name).stem))
                with replace_whole(file.target) as target:
                    target.writelines(whole(task.format, checked(file, own), title, file.tei))
                outcome.written += 1
            except (OSError, ValueError) as error:
                if error is not file.error and getattr(error, "errno", 0) != errno.ENAMETOOLONG:
                    raise
                said = (
                    f"{folder / file.name}: {error.strerror}"
                    if isinstance(error, OSError)
                    else error
                )
                outcome.failures.append(str(said))
    return outcome
