"""The commands that use a trained tagger."""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import orjson
from typer import Argument, Option

from guji_components.extras import require

from ...files import refuse_as_input, replace_whole, whole_file
from ...formats.text import STANDARD_INPUT
from ..options import Target
from .options import AsJson, Column, Encoding, Relabel, passages_of

_MODEL = "A tagger's folder, or guji-de for the shipped one."


def tag(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Plain text, ALTO or PAGE XML. No file, or -, means standard input.",
        ),
    ] = None,
    model: Annotated[str, Option("--model", "-m", help=_MODEL)] = "guji-de",
    output: Target = None,
    encoding: Encoding = None,
) -> None:
    """Find persons, places and organisations. Prints a line of JSON for each.

    Example: guji historic tag page.xml
    """
    require("historic", "guji historic tag")
    files = files or [STANDARD_INPUT]
    output = None if output == STANDARD_INPUT else output
    refuse_as_input(output, [path for path in files if path != STANDARD_INPUT])
    from guji_flair.sources import open_tagger
    from guji_flair.tagger.text import tag_text
    from guji_flair.words import rejoin

    from ...formats.ocr import read_page

    tagger = open_tagger(model)
    with replace_whole(output) if output else nullcontext(sys.stdout.buffer) as target:
        for path in files:
            page = read_page(path, encoding)
            source = {"file": os.fsencode(path).decode(errors="replace")} if files[1:] else {}
            for start, end, label, score in tag_text(tagger, page.text):
                text = page.text[start:end]
                entity = {"name": rejoin(text), "label": label, "score": round(score, 3)}
                place = {"text": text, "start": start, "end": end, "parts": page.locate(start, end)}
                target.write(orjson.dumps(source | entity | place) + b"\n")
        target.flush()


def evaluate(
    model: Annotated[str, Argument(help=_MODEL)],
    files: Annotated[list[Path], Argument(metavar="TEST...", help="CoNLL, GermEval or HIPE.")],
    as_json: AsJson = False,
    column: Column = None,
    relabel: Relabel = None,
    encoding: Encoding = None,
) -> None:
    """Score a tagger on whole entities with their labels. In JSON, scores are from 0 to 1.

    Example: guji historic evaluate tagger test.tsv --json
    """
    require("historic", "guji historic evaluate")
    passages = passages_of(files, column, relabel, encoding)
    from guji_flair.sources import open_tagger
    from guji_flair.tagger import evaluate

    scores = evaluate(open_tagger(model), passages)
    if as_json:
        print(json.dumps(scores, indent=2))
        return
    print(f"{'P':>7}{'R':>7}{'F1':>7}{'gold':>7}")
    for name, row in [("all", scores), *scores["labels"].items()]:
        shares = "".join(f"{100 * row[key]:7.2f}" for key in ("precision", "recall", "f1"))
        print(f"{shares}{row['entities']:7}  {name}")


def export(
    model: Annotated[str, Argument(help="A tagger or a language model: its folder or its name.")],
    output: Annotated[Path, Argument(help="The .pt file to write.")],
) -> None:
    """Write a copy in Flair's own format, for SequenceTagger.load or FlairEmbeddings.

    Example: guji historic export guji-de tagger.pt
    """
    require("historic", "guji historic export")
    if output.exists():
        raise ValueError(f"{output} already exists; move it away, or choose another file")
    from guji_flair import native, sources
    from guji_flair.lm import CharacterLM
    from guji_flair.storage import read_part
    from guji_flair.tagger import Tagger

    folder = sources.locate(model)
    kind = read_part(folder, Tagger.kind, CharacterLM.kind)[0]
    with whole_file(output) as partial:
        if kind == Tagger.kind:
            native.tagger_to_flair(Tagger.load(folder)).save(partial)
        else:
            native.lm_to_flair(CharacterLM.load(folder)).save(partial)
