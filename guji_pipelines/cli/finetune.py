"""`guji finetune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guji_components.extras import require

from ..files import new_folder
from .options import EMBEDDED, Encoding, GoldFormat, Model

#: Without --dev, the end of each file is held out: this share of its passages.
_HELD_OUT = 0.15


def finetune(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Works saved by `guji serve` (.guji), or gold files."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write, for --model.")],
    dev: Annotated[
        list[Path] | None, Option(help="Score on this file.", show_default="the end of each FILE")
    ] = None,
    epochs: Annotated[
        float | None,
        Option(min=0.01, help="Passes over the text.", show_default="15; fewer if long"),
    ] = None,
    seed: Annotated[int, Option(min=0)] = 1,
    format_: GoldFormat = None,
    encoding: Encoding = None,
    model: Model = EMBEDDED,
) -> None:
    """Adapt the model to your corrections or your corpus, new entity labels included.

    Prints the F1 on held-out text before and after.

    Example: guji finetune guji-works/book.guji --output my-model
    """
    require("train", "guji finetune")
    import spacy

    from ..building.evaluate import evaluate, row_name
    from ..building.finetune import finetune
    from ..corpora.gold import read_gold_file

    with new_folder(output) as folder:
        nlp, train = spacy.load(model), []
        held_out = [
            x for path in dev or () for x in read_gold_file(nlp.vocab, path, encoding, format_)
        ]
        for path in files:
            docs = read_gold_file(nlp.vocab, path, encoding, format_)
            cut = len(docs) - (
                0 if dev else min(max(round(_HELD_OUT * len(docs)), 1), len(docs) - 1)
            )
            train += docs[:cut]
            held_out += docs[cut:]
        if not held_out:
            raise ValueError("one passage leaves none to score on; give more, or a --dev file")
        sizes = [sum(len(doc.text) for doc in docs) for docs in (train, held_out)]
        print("Learning from {:,} characters; {:,} are held out.".format(*sizes), flush=True)
        before = evaluate(nlp, held_out)
        finetune(nlp, train, epochs, seed)
        after = evaluate(nlp, held_out)
        if not dev:
            print("Learning again, with the held-out text too.", flush=True)
            finetune(nlp := spacy.load(model), train + held_out, epochs, seed)
        nlp.to_disk(folder)
    print(f"{'before':>7}{'after':>7}")
    for measure, scores in after.items():
        name = row_name(measure)
        print(f"{100 * before.get(measure, {}).get('f', 0):7.2f}{100 * scores['f']:7.2f}  {name}")
