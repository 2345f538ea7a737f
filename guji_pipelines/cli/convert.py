"""`guji convert`."""

from itertools import groupby
from typing import Annotated

from typer import Option

from ..conversion import Script, convert_lines
from .options import Encoding, Files, Target
from .transfer import transfer


def convert(
    to: Annotated[
        Script,
        Option(help="The script to write. mixed writes each line twice, once in each script."),
    ],
    files: Files = None,
    output: Target = None,
    encoding: Encoding = None,
) -> None:
    """Convert classical text to traditional or simplified script.

    Nothing else changes, and text that is already in that script stays as it is.

    Example: guji convert book.txt --to traditional --output traditional.txt
    """
    with transfer(files, output, encoding) as (lines, target):
        for _, own in groupby(lines, lambda line: line.file_number):
            pieces = convert_lines((line.text + line.ending for line in own), to)
            target.writelines(piece.encode() for piece in pieces)
