"""Run a task over files or a folder, for `guji annotate`, `punctuate` and `translate`."""

import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from tqdm import tqdm
from typer import echo

from ..files import refuse_as_input, replace_whole
from ..formats.editions import Reading, open_edition, printable
from ..formats.paragraphs import Paragraph
from ..formats.text import STANDARD_INPUT
from ..task import Task


def run(
    files: list[Path] | None,
    output: Path | None,
    task: Task,
    reading: Reading,
    workers: int | None,
    ray: str | None = None,
) -> None:
    files, output = files or [STANDARD_INPUT], None if output == STANDARD_INPUT else output
    if folders := [path for path in files if path.is_dir()]:
        if len(files) > 1 or not output:
            raise ValueError(f"{folders[0]} is a folder; give it alone, and a folder as --output")
        _run_library(folders[0], output, task, reading, workers, ray)
    else:
        _run_files(files, output, task, reading, workers, ray)


def _run_library(
    folder: Path, output: Path, task: Task, reading: Reading, workers: int | None, ray: str | None
) -> None:
    from ..library import annotate_library
    from ..streaming import pipeline_of

    pipeline_of(task)
    bar = partial(tqdm, unit=" files", delay=1, leave=False, disable=None)
    outcome = annotate_library(folder, output, task, reading, workers, ray, bar)
    counts = {"written": outcome.written, "done before": outcome.kept}
    counts |= {"of other kinds, not read": outcome.others, "failed": len(outcome.failures)}
    echo("Files: " + "; ".join(f"{n:,} {name}" for name, n in counts.items() if n), err=True)
    if outcome.failures:
        raise ValueError("these have no output:\n" + "\n".join(outcome.failures))


def _run_files(
    files: list[Path],
    output: Path | None,
    task: Task,
    reading: Reading,
    workers: int | None,
    ray: str | None,
) -> None:
    named = [path for path in files if path != STANDARD_INPUT]
    size = sum(path.stat().st_size for path in named)
    refuse_as_input(output, [*named, Path(task.dictionary)] if task.dictionary else named)
    if output and output.is_dir():
        raise ValueError(f"{output} is a folder, and the output for files is one file")
    if task.format == "spacy" and not output and sys.stdout.isatty():
        raise ValueError("a DocBin is not text; name a file with --output")
    # The bar appears after a second, on a terminal that the output is not also written to.
    quiet = not sys.stderr.isatty() or (output is None and sys.stdout.isatty())
    total = size if named == files else None
    with (
        replace_whole(output) if output else nullcontext(sys.stdout.buffer) as target,
        tqdm(total=total, unit="B", unit_scale=True, delay=1, leave=False, disable=quiet) as bar,
    ):
        from ..formats.output import piece_format, whole
        from ..streaming import chunks_of, render

        first = open_edition(files[0], reading, bar.update)

        def paragraphs() -> Iterator[Paragraph]:
            for number, path in enumerate(files, 1):
                edition = first if number == 1 else open_edition(path, reading, bar.update)
                if edition.tei and task.format == "tei" and len(files) > 1:
                    raise ValueError(
                        f"{path} is TEI, and keeps its markup; give it alone, or its folder"
                    )
                name = printable(path) if len(files) > 1 or task.format == "csv" else None
                for paragraph in edition.paragraphs:
                    # Without a line break, a file's last line would run into the next file's first.
                    paragraph.ending = paragraph.ending or "\n" * (number < len(files))
                    yield paragraph.named(name, number)

        chunks = chunks_of(paragraphs(), piece_format(task.format, first.tei))
        with closing(render(task, ((None, one) for one in chunks), workers, ray)) as results:  # type: ignore[type-var]
            title = ", ".join(printable(Path(path.stem)) for path in named)
            target.writelines(whole(task.format, (piece for _, piece in results), title, first.tei))
        target.flush()
