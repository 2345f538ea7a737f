"""`guji evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import EMBEDDED, Encoding, GoldFormat, Model


def evaluate(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Gold files. No file, or -, means standard input.",
        ),
    ] = None,
    format_: GoldFormat = None,
    simplified: Annotated[
        bool, Option("--simplified", help="Convert the text to simplified script first.")
    ] = False,
    stripped: Annotated[
        bool,
        Option("--strip-punctuation", help="Take the punctuation out, and score what remains."),
    ] = False,
    confidences: Annotated[
        bool, Option("--confidences", help="Measure the confidences, not the annotation.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    encoding: Encoding = None,
    model: Model = EMBEDDED,
) -> None:
    """Score a pipeline against gold text.

    Prints precision, recall and F1 for whatever the gold has: words, tags, entities or marks.

    Example: guji evaluate EvaHan_testa_gold.txt --simplified
    """
    import spacy
    from tqdm import tqdm

    from ..building.calibration import decisions, measure
    from ..building.evaluate import evaluate, row_name
    from ..corpora.gold import read_gold_file
    from ..formats.text import STANDARD_INPUT

    nlp = spacy.load(model)
    changes = {"simplified": simplified, "stripped": stripped}
    gold = [
        doc
        for path in files or [STANDARD_INPUT]
        for doc in read_gold_file(nlp.vocab, path, encoding, format_, **changes)
    ]
    passages = tqdm(gold, unit=" passages", delay=1, leave=False, disable=None)
    if confidences:
        report = {kind: measure(rows) for kind, rows in decisions(nlp, passages).items()}
    else:
        report = evaluate(nlp, passages)
    if not report:
        raise ValueError(f"nothing to score: the gold text has no annotation that {model} makes")
    if as_json:
        print(json.dumps(report, indent=2))
        return
    if confidences:
        print(f"{'':9}decisions  accuracy  calibration error  errors in the least certain tenth")
        for kind, scores in report.items():
            print("{:9}{:9}{:10.1%}{:19.3f}{:35.0%}".format(kind, *scores.values()))
        return
    print(f"{'P':>7}{'R':>7}{'F1':>7}")
    for name, scores in report.items():
        print("".join(f"{100 * scores[key]:7.2f}" for key in "prf"), row_name(name), sep="  ")
