"""`guji annotate` and `guji punctuate`."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from ..formats.editions import Reading
from ..task import Task
from . import options
from .options import EMBEDDED, absolute
from .running import run


class Output(StrEnum):
    JSONL = "jsonl"
    CONLLU = "conllu"
    EVAHAN = "evahan"
    TEI = "tei"
    HTML = "html"
    CSV = "csv"
    SPACY = "spacy"


class Style(StrEnum):
    MODERN = "modern"
    JUDOU = "judou"


MarkStyle = Annotated[
    Style, Option(help="judou: the traditional 句讀, with 。 after a sentence and 、 at any pause.")
]


def annotate(
    files: options.Editions = None,
    format_: Annotated[
        Output,
        Option(
            "--format",
            "-f",
            help="jsonl: everything, with offsets and confidences, a record to a paragraph. "
            "conllu: a word to a row. evahan: word/tag. tei: your TEI with names and marks added, "
            "or new TEI. html: a page to read. csv: an index of names. spacy: a DocBin.",
        ),
    ] = Output.JSONL,
    output: options.FileOrFolder = None,
    style: MarkStyle = Style.MODERN,
    dictionary: options.Dictionary = None,
    layout: options.TextLayout = None,
    notes: options.Notes = "",
    column: options.Column = "text",
    encoding: options.Encoding = None,
    model: options.Model = EMBEDDED,
    workers: options.Workers = None,
    ray: options.Ray = None,
) -> None:
    """Find sentences, marks, words, parts of speech and entities.

    Example: guji annotate book.txt --format tei --output book.xml
    """
    task = Task(model, format_.value, absolute(dictionary), judou=style == Style.JUDOU)
    run(files, output, task, Reading(encoding, layout, notes, column), workers, ray)


def punctuate(
    files: options.Editions = None,
    output: options.FileOrFolder = None,
    afresh: Annotated[
        bool, Option("--afresh", help="Replace the text's own marks with the model's.")
    ] = False,
    differences: Annotated[
        bool,
        Option("--differences", help="List, as CSV, where the model would punctuate otherwise."),
    ] = False,
    style: MarkStyle = Style.MODERN,
    dictionary: options.Dictionary = None,
    layout: options.TextLayout = None,
    notes: options.Notes = "",
    column: options.Column = "text",
    encoding: options.Encoding = None,
    model: options.Model = EMBEDDED,
    workers: options.Workers = None,
    ray: options.Ray = None,
) -> None:
    """Restore the punctuation of raw text.

    Marks that the text has stay, and a punctuated paragraph gains none. The output is UTF-8.

    Example: guji punctuate book.txt --output punctuated.txt
    """
    format_, judou = "differences" if differences else "punctuated", style == Style.JUDOU
    task = Task(model, format_, absolute(dictionary), judou, afresh or differences)
    run(files, output, task, Reading(encoding, layout, notes, column), workers, ray)
