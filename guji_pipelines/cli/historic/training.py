"""`guji historic train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guji_components.extras import require

from ...files import new_folder
from .options import Column, Encoding, Folder, Relabel, Seed, passages_of, report

_MORE = " May be given more than once."


def train(
    files: Annotated[list[Path], Argument(metavar="TRAIN...", help="CoNLL, GermEval or HIPE.")],
    output: Folder,
    dev: Annotated[
        list[Path] | None, Option(help="Keep the epoch that is best on this file." + _MORE)
    ] = None,
    lm: Annotated[
        list[str] | None, Option(help="A character language model, ours or Flair's." + _MORE)
    ] = None,
    vectors: Annotated[
        list[str] | None,
        Option(help="Word vectors: a .bin or .vec file, a folder, or Flair's name." + _MORE),
    ] = None,
    subwords: Annotated[bool, Option(help="Give an unknown word its subwords' vector.")] = True,
    characters: Annotated[bool, Option(help="Learn character embeddings too.")] = True,
    transformer: Annotated[str | None, Option(help="An encoder's hub name or folder.")] = None,
    layer: Annotated[
        list[int] | None,
        Option(
            help="Freeze the transformer and take this layer." + _MORE, show_default="fine-tune"
        ),
    ] = None,
    start: Annotated[
        str | None, Option(help="Go on from this tagger, with its embeddings.")
    ] = None,
    transfer: Annotated[
        list[Path] | None, Option(help="Train on this other corpus first." + _MORE)
    ] = None,
    transfer_column: Column = None,
    transfer_epochs: Annotated[int | None, Option(min=1, show_default="a quarter")] = None,
    epochs: Annotated[
        int | None, Option(min=1, show_default="by the corpus's size and the model")
    ] = None,
    seed: Seed = 1,
    column: Column = None,
    relabel: Relabel = None,
    encoding: Encoding = None,
) -> None:
    """Train an entity tagger.

    Without --lm, --vectors, --transformer or --start it stacks the shipped German language
    models and word vectors, and needs no network.

    Example: guji historic train train.tsv --dev dev.tsv --output tagger
    """
    require("historic", "guji historic train")
    if start and (lm or vectors or transformer or not (subwords and characters)):
        raise ValueError("--start brings its own embeddings, so it takes no options for them")
    if layer and not transformer:
        raise ValueError("--layer needs --transformer")
    own, held = (passages_of(paths, column, relabel, encoding) for paths in (files, dev))
    other = passages_of(transfer, transfer_column, relabel, encoding)
    from guji_flair.recipes import Stack, fit
    from guji_flair.sources import open_tagger
    from guji_flair.tagger import Training

    stack = Stack(
        lms=lm or (),
        vectors=vectors or (),
        subwords=subwords,
        characters=characters,
        transformer=transformer,
        layers=layer or (),
    )
    with new_folder(output) as folder:
        first = open_tagger(start) if start else stack
        training = Training(epochs=epochs, seed=seed)
        tagger = fit(
            own,
            held,
            first,
            training,
            transfer=other,
            transfer_epochs=transfer_epochs,
            report=report,
        )
        tagger.save(folder)
    report(f"Wrote {output}")
