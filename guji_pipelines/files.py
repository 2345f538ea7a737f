"""Write a file or a folder whole or not at all, and find text files."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, BinaryIO

_RECORD = Path("unfinished", "guji-settings.json")


@contextmanager
def replace_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only when the block ends without an error."""
    if path.exists() and not path.is_file():
        # A device or a pipe is written to, never replaced.
        with path.open("wb") as device:
            yield device
        return
    with whole_file(path) as partial, partial.open("wb") as file:
        if path.exists():
            shutil.copymode(path, partial)
        yield file


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """As `replace_whole`, for a writer that wants a path."""
    path = path.resolve()
    partial = _partial(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that becomes `path` only when the block ends without an error."""
    _refuse_if_used(path)
    path = path.resolve()
    partial = _partial(path)
    partial.mkdir()
    try:
        yield partial
        path.mkdir(exist_ok=True)
        for part in list(partial.iterdir()):
            part.rename(path / part.name)
    finally:
        shutil.rmtree(partial)


def begin_run(output: Path, settings: dict[str, Any], progress: str) -> Path:
    """Return the folder in `output` that keeps a long job's state until the job is done.

    Once the file `progress` is there, the job goes on only with the same `settings`.
    """
    check_output(output)
    record, settings = output / _RECORD, json.loads(json.dumps(settings))
    if record.exists():
        earlier = json.loads(record.read_bytes())
        changed = [name for name, value in settings.items() if earlier.get(name) != value]
        if not changed:
            return record.parent
        if record.with_name(progress).exists():
            raise ValueError(
                f"{output} was begun with another {' and '.join(changed)}, as {record} shows. "
                "Give the same to resume, or choose another folder."
            )
        shutil.rmtree(record.parent)
    with replace_whole(record) as file:
        file.write(json.dumps(settings, indent=2).encode())
    return record.parent


def check_output(output: Path) -> None:
    """Refuse a folder that `begin_run` would refuse whatever the settings."""
    if not (output / _RECORD).exists():
        _refuse_if_used(output)


def fingerprint(name: str | Path) -> str:
    """Identify a file or a folder by its contents, and anything else by its name."""
    path, total = Path(name), sha256()
    if not path.exists():
        return str(name)
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        with file.open("rb") as content:
            total.update(file_digest(content, sha256).digest())
    return total.hexdigest()[:16]


def refuse_as_input(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(map(output.samefile, inputs)):
        raise ValueError(f"{output} is also an input; choose another output file")


def _refuse_if_used(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ValueError(f"{path} already exists; move it away, or choose another folder")


def _partial(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name[:50]}.{os.getpid()}.partial")


def text_files(paths: list[Path], suffixes: tuple[str, ...] = (".txt",)) -> list[Path]:
    """Replace each folder with the files of these kinds under it, hidden ones apart."""
    files = []
    for path in paths:
        if not path.is_dir():
            path.stat()
            files.append(path)
            continue
        found = sorted(
            file
            for file in path.rglob("*")
            if file.suffix.lower() in suffixes
            and file.is_file()
            and not any(part[0] == "." for part in file.relative_to(path).parts)
        )
        if not found:
            raise ValueError(f"{path} has no {' or '.join(suffixes)} files")
        files += found
    return files
