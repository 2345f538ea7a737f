"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..corpora.kinds import Format
from ..formats.plain import Layout

EMBEDDED = "guji_pipelines"

Files = Annotated[
    list[Path] | None,
    Argument(
        metavar="[FILE]...",
        help="Text files, a paragraph to a line. No file, or -, means standard input.",
    ),
]
Texts = Annotated[
    list[Path],
    Argument(
        metavar="TEXT...", help="Text files, a paragraph to a line, or folders of .txt files."
    ),
]
Target = Annotated[
    Path | None,
    Option("--output", "-o", help="Write this file, whole or not at all, not standard output."),
]
Model = Annotated[
    str, Option("--model", "-m", help="An installed pipeline, or a pipeline's folder.")
]
Encoding = Annotated[
    str | None,
    Option(help="The input's encoding. By default UTF-8, UTF-16, GB18030 or Big5 is detected."),
]
GoldFormat = Annotated[
    Format | None,
    Option(
        "--format",
        "-f",
        help="evahan: word/tag. bio: a character and its BIO or BIOES label on each line. "
        "punctuated: text whose marks are to be restored. By default the content decides.",
    ),
]
Assets = Annotated[
    Path, Option(envvar="GUJI_ASSETS", help="The folder that has the public corpora.")
]
Manifest = Annotated[Path, Option(help="Their checksums.", show_default="the embedded model's")]
Compiled = Annotated[
    bool, Option("--compile/--no-compile", help="Use torch.compile, which needs a C++ compiler.")
]
Recipe = Annotated[Path, Option(help="The training recipe.", show_default="the embedded model's")]
Corpus = Annotated[Path, Option(help="The folder that `guji corpus prepare` wrote.")]
Editions = Annotated[
    list[Path] | None,
    Argument(
        metavar="[FILE]...",
        help="Plain or Kanripo text, TEI, docx, CSV, xlsx or JSONL; or one folder of them. "
        "No file, or -, means standard input.",
    ),
]
FileOrFolder = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        help="Write this file, whole or not at all, not standard output. For a folder: the folder "
        "to write, where a run that was stopped resumes.",
    ),
]
TextLayout = Annotated[
    Layout | None,
    Option(
        help="lines: a paragraph to a line. wrapped: paragraphs run across the line breaks.",
        show_default="detected",
    ),
]
Notes = Annotated[
    str, Option(help="The brackets around commentary, such as 〈〉, which is then read apart.")
]
Column = Annotated[str, Option(help="The column of a table that has the text.")]
Dictionary = Annotated[
    Path | None, Option("--dictionary", "-d", help="Your words and names: a list or a table.")
]
Workers = Annotated[
    int | None, Option("--workers", "-j", min=1, help="Processes to use.", show_default="all cores")
]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the text to this Ray cluster, and run there.")
]


def absolute(path: Path | None) -> str | None:
    """A worker on Ray has another working folder."""
    return str(path.resolve()) if path else None
