"""`guji corpus`: make training data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..corpora.sources import MANIFEST
from ..files import replace_whole
from .options import RECIPE, Assets, Encoding, GoldFormat, Manifest, Recipe

app = Typer(help="Make training data.", no_args_is_help=True)


@app.command()
def convert(
    files: Annotated[list[Path], Argument(help="Gold files. - reads standard input.")],
    output: Annotated[Path, Option("--output", "-o", help="The .spacy file to write.")],
    format_: GoldFormat = None,
    encoding: Encoding = None,
) -> None:
    """Convert gold text for `spacy train` and `spacy evaluate`."""
    import spacy
    from spacy.tokens import DocBin

    from ..corpora.gold import read_gold_file

    if output.suffix != ".spacy":
        raise ValueError(f"{output}: spaCy only reads files whose names end in .spacy")
    vocab = spacy.blank("lzh").vocab
    docs = [doc for path in files for doc in read_gold_file(vocab, path, encoding, format_)]
    with replace_whole(output) as file:
        file.write(DocBin(docs=docs, store_user_data=True).to_bytes())
    print(f"Wrote {len(docs)} passages to {output}")


@app.command()
def prepare(
    output: Annotated[Path, Argument(help="The folder to write.")],
    assets: Assets = Path("assets"),
    manifest: Manifest = MANIFEST,
    recipe: Recipe = RECIPE,
) -> None:
    """Verify, clean and split the embedded model's corpora."""
    from ..corpora.prepare import prepare
    from ..corpora.sources import Sources
    from ..corpora.splits import make_splits
    from ..pretraining.recipe import Recipe

    settings = Recipe.load(recipe)
    prepare(make_splits(Sources(assets, manifest)), settings, output)
