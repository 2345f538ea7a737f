"""`guji model`: train and package pipelines."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from guji_components.extras import require

from ..corpora.sources import MANIFEST
from ..files import replace_whole
from ..pretraining.recipe import RECIPE
from . import transformer
from .options import Assets, Compiled, Corpus, Manifest, Recipe

app = Typer(help="Train and package pipelines.", no_args_is_help=True)
app.command()(transformer.config)
app.command()(transformer.label)
app.command()(transformer.compare)


@app.command()
def train(
    stage: Annotated[str, Argument(help="A stage of the recipe.")],
    output: Annotated[Path, Argument(help="The checkpoint. If it exists, training resumes.")],
    corpus: Corpus,
    start: Annotated[Path | None, Option(help="The checkpoint of the stage before.")] = None,
    teacher: Annotated[
        list[Path] | None, Option(help="The pretrained teacher; repeat it for each tuned one.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, show_default="the recipe's")] = None,
    recipe: Recipe = RECIPE,
    compiled: Compiled = False,
) -> None:
    """Run one stage of training the compact encoder or the large teacher."""
    require("train", "guji model train")
    from ..pretraining.recipe import Recipe
    from ..pretraining.trainer import train

    read = Recipe.load(recipe)
    read = read if seed is None else replace(read, seed=seed)
    train(
        read,
        stage,
        corpus,
        output,
        start=start,
        teachers=teacher or (),
        compiled=compiled,
        report=echo,
    )


@app.command()
def vary(
    teacher: Annotated[Path, Argument(help="The checkpoint of the pretrained teacher.")],
    corpus: Corpus,
    recipe: Recipe = RECIPE,
    compiled: Compiled = False,
) -> None:
    """Have the large teacher write variations of raw text, as the corpus `varied`."""
    require("train", "guji model vary")
    from ..pretraining.recipe import Recipe
    from ..pretraining.teachers import Teachers
    from ..pretraining.trainer import load_vocabulary

    teachers = Teachers(Recipe.load(recipe), load_vocabulary(corpus), [teacher], compiled)
    with replace_whole(corpus / "varied.npz") as file:
        teachers.vary(corpus).save(file)


@app.command()
def teach(
    compact: Annotated[Path, Argument(help="The checkpoint of the compact teacher.")],
    bert: Annotated[Path, Argument(help="The BERT's checkpoint. If it exists, training resumes.")],
    corpus: Corpus,
    recipe: Recipe = RECIPE,
) -> None:
    """Fine-tune a BERT, and label raw text with it and a compact model, as the corpus `taught`.

    Downloads the BERT that the recipe names.
    """
    require("transformers", "guji model teach")
    from ..pretraining.recipe import Recipe
    from ..pretraining.teaching import teach

    teach(Recipe.load(recipe), corpus, compact, bert, echo)


@app.command()
def embed(
    stage: Annotated[str, Argument(help="The stage that made the checkpoint.")],
    checkpoint: Annotated[Path, Argument(help="A checkpoint that has all five heads.")],
    package: Annotated[Path, Argument(help="The folder to write models/lzh and meta.json in.")],
    corpus: Corpus,
    recipe: Recipe = RECIPE,
) -> None:
    """Export a checkpoint as an int8 pipeline, score it, and put it in a package."""
    require("train", "guji model embed")
    from ..building.assemble import assemble
    from ..building.embed import embed
    from ..pretraining.recipe import Recipe

    nlp = assemble(Recipe.load(recipe), stage, corpus, checkpoint)
    for name, scores in embed(nlp, corpus, package).items():
        _print_scores(name, scores)


@app.command()
def score(
    pipeline: Annotated[str, Argument(help="An installed pipeline, or a pipeline's folder.")],
    corpus: Corpus,
) -> None:
    """Print a pipeline's F1 on the test files of the public corpora."""
    import spacy

    from ..building.embed import score_test_sets

    for name, scores in score_test_sets(spacy.load(pipeline), corpus):
        _print_scores(name, scores)


def _print_scores(name: str, scores: dict[str, float]) -> None:
    totals = (f"{measure} {100 * f:.2f}" for measure, f in scores.items() if ":" not in measure)
    echo(f"{name}: {', '.join(totals) or 'nothing to score'}")


@app.command()
def converter(
    output: Annotated[Path, Argument(help="The .npz file to write.")],
    assets: Assets = Path("assets"),
    manifest: Manifest = MANIFEST,
) -> None:
    """Learn how `guji convert` chooses between traditional forms."""
    from ..conversion.fitting import fit
    from ..corpora.sources import Sources
    from ..corpora.traditional import HELD_OUT, read_traditional

    works = read_traditional(Sources(assets, manifest))
    chooser = fit(chapters for work, chapters in works.items() if work not in HELD_OUT)
    with replace_whole(output) as file:
        chooser.save(file)
