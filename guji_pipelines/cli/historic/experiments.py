"""The commands that compare designs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guji_components.extras import require

from ...files import new_folder
from ...historic import MANIFEST
from ..options import Assets
from .options import Column, Encoding, Folder, Relabel, Seed, passages_of, report

_MBERT = "google-bert/bert-base-multilingual-cased"
Encoder = Annotated[str, Option(help="An encoder's hub name or folder.")]
Epochs = Annotated[int, Option(min=1, help="For each tagger.")]


def layers(
    files: Annotated[list[Path], Argument(metavar="TRAIN...", help="CoNLL, GermEval or HIPE.")],
    dev: Annotated[list[Path], Option(help="The file to score on.")],
    output: Folder,
    transformer: Encoder = _MBERT,
    epochs: Epochs = 8,
    seed: Seed = 1,
    column: Column = None,
    relabel: Relabel = None,
    encoding: Encoding = None,
) -> None:
    """Train a tagger on each frozen layer of a transformer. Writes layers.json and layers.svg.

    Example: guji historic layers train.tsv --dev dev.tsv --output layers
    """
    require("historic", "guji historic layers")
    train, held = (passages_of(paths, column, relabel, encoding) for paths in (files, dev))
    from guji_flair.layers import save_analysis, score_layers

    with new_folder(output) as folder:
        scores = []
        for layer, f1 in enumerate(
            score_layers(transformer, train, held, epochs=epochs, seed=seed)
        ):
            print(f"layer {layer}: dev F1 {100 * f1:.2f}", flush=True)
            scores.append(f1)
        save_analysis(scores, transformer, folder)


def prepare(
    output: Annotated[Path, Argument(help="The folder to write.")],
    assets: Assets = Path("assets"),
    manifest: Annotated[Path, Option(help="Their checksums.", show_default=False)] = MANIFEST,
) -> None:
    """Verify, clean and split the public German corpora."""
    require("historic", "guji historic prepare")
    from ...corpora.sources import Sources
    from ...historic.labelled import write_labelled
    from ...historic.texts import write_texts

    sources = Sources(assets, manifest)
    write_labelled(sources, output)
    write_texts(sources, output)


def ladder(
    corpus: Annotated[Path, Argument(help="The folder that `guji historic prepare` wrote.")],
    output: Folder,
    seeds: Annotated[int, Option(min=1)] = 3,
    hidden: Annotated[int, Option(min=1, help="The width of each language model.")] = 256,
    limit: Annotated[int, Option(min=1, help="The characters that each reads.")] = 10_000_000,
    transformer: Encoder = _MBERT,
    layer: Annotated[int, Option(help="Its layer.")] = 8,
    epochs: Epochs = 8,
) -> None:
    """Measure what each kind of embedding adds, on ONB and LFT. Run it again to resume."""
    require("historic", "guji historic ladder")
    from ...historic.ladder import Ladder

    sizes = {"seeds": seeds, "hidden": hidden, "limit": limit, "layer": layer}
    print(Ladder(corpus, transformer=transformer, epochs=epochs, **sizes).climb(output, report))
