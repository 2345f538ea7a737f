"""The commands of `guji model` that write configs, and those for Hugging Face encoders."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from guji_components.extras import require

from ..conversion import Script
from ..files import replace_whole
from ..pretraining.recipe import RECIPE
from .options import Corpus

if TYPE_CHECKING:
    from ..building.transformer import TransformerRecipe

_OWN = "own"
_RECIPE = RECIPE.with_name("transformer.toml")
Recipe = Annotated[Path, Option(help="The transformer's recipe.", show_default="the workflow's")]
Steps = Annotated[
    int | None, Option(min=1, help="Steps to train a transformer.", show_default="the recipe's")
]


def _load(recipe: Path, steps: int | None, job: str) -> TransformerRecipe:
    require("transformers", job)
    from ..building.transformer import TransformerRecipe

    loaded = TransformerRecipe.load(recipe)
    return replace(loaded, steps=steps or loaded.steps)


def _some_of(known: list[str], names: str, kind: str) -> list[str]:
    chosen = list(dict.fromkeys(name.strip() for name in names.split(",")))
    if unknown := set(chosen) - set(known):
        raise ValueError(f"no {kind} {min(unknown)!r}; choose from {', '.join(known)}")
    return chosen


def config(
    output: Annotated[Path, Argument(help="The config file to write.")],
    components: Annotated[
        str, Option(help="Some of punctuator, senter, ner, segmenter and tagger, with commas.")
    ],
    train_encoder: Annotated[
        bool,
        Option(
            "--train-encoder", help="Train the embedded encoder too: slower, better, needs torch."
        ),
    ] = False,
    encoder: Annotated[
        str | None,
        Option(help="A BERT-style encoder, not the embedded one: a hub name or a folder."),
    ] = None,
    script: Annotated[
        str, Option(help="Show it traditional, simplified, mixed (as written) or its own.")
    ] = _OWN,
    corpus: Annotated[
        Path | None, Option(help="Train it on this folder from `guji corpus prepare`.")
    ] = None,
    steps: Steps = None,
    recipe: Recipe = _RECIPE,
) -> None:
    """Write a `spacy train` config for new components, on the embedded encoder or a transformer."""
    from ..building.configs import HEADS, training_config

    heads = _some_of(list(HEADS), components, "component")
    _some_of([_OWN, *Script], script, "script")
    if encoder:
        settings = _load(recipe, steps, "guji model config --encoder")
        from ..building.transformer import encoder_settings, transformer_config

        model = encoder_settings(encoder, None if script == _OWN else script)
        written = transformer_config(model, heads, settings, corpus)
        echo(f"{encoder} will be shown text in {model['script']} script")
    elif script != _OWN or corpus or steps or recipe != _RECIPE:
        raise ValueError("--script, --corpus, --steps and --recipe need an --encoder")
    else:
        written = training_config(heads, train_encoder=train_encoder)
    with replace_whole(output) as file:
        file.write(written.to_bytes(interpolate=False))


def label(corpus: Corpus, recipe: Recipe = _RECIPE) -> None:
    """Have the embedded model label raw text, for a transformer to learn from first."""
    settings = _load(recipe, None, "guji model label")
    from ..building.transformer import write_model_labelled

    write_model_labelled(settings, corpus)


def compare(
    encoders: Annotated[list[str], Argument(help="Hub names or folders.")],
    corpus: Corpus,
    scores: Annotated[
        Path, Option(help="The file that keeps finished runs, which are not repeated.")
    ] = Path("comparison.json"),
    tasks: Annotated[str, Option(help="With commas.")] = "entities,words,punctuation",
    scripts: Annotated[str, Option(help="With commas.")] = ",".join(Script),
    steps: Steps = None,
    recipe: Recipe = _RECIPE,
) -> None:
    """Train and score each encoder on each task in each script, and print the tables.

    Example: guji model compare SIKU-BERT/sikubert my-model --corpus corpus/embedded
    """
    chosen = list(map(Script, _some_of(list(Script), scripts, "script")))
    settings = _load(recipe, steps, "guji model compare")
    from ..building.compare import TASKS, compare

    names = _some_of(list(TASKS), tasks, "task")
    for line in compare(encoders, names, chosen, settings, corpus, scores):
        echo(line)
