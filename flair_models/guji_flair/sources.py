"""Open models by the names that users give: shipped ones, folders, and Flair's."""

from pathlib import Path

from .features import WordVectors
from .lm import CharacterLM
from .storage import Location
from .tagger import Tagger

#: The German tagger. Its embeddings are the shipped language models and word vectors.
FOLDER = Path(__file__).with_name("models") / "de"
TAGGER, FORWARD, BACKWARD, VECTORS = (
    f"guji-de{part}" for part in ("", "-forward", "-backward", "-vectors")
)
_SHIPPED: dict[Location, Path] = {
    TAGGER: FOLDER,
    FORWARD: FOLDER / "1-language-model",
    BACKWARD: FOLDER / "2-language-model",
    VECTORS: FOLDER / "3-word-vectors",
}


def locate(source: Location) -> Path:
    return Path(_SHIPPED.get(source, source))


def open_tagger(source: Location = TAGGER) -> Tagger:
    return Tagger.load(locate(source))


def open_lm(source: Location) -> CharacterLM:
    """A file, or a name that is not ours, is Flair's: it is unpickled, and a name downloaded."""
    if (path := locate(source)).is_dir():
        return CharacterLM.load(path)
    from .native import lm_from_flair

    return lm_from_flair(str(source))


def open_vectors(source: Location, subwords: bool = True) -> WordVectors:
    """Open a saved folder, Facebook's .bin or .vec, or vectors by Flair's name for them."""
    if (path := locate(source)).is_dir():
        vectors = WordVectors.load(path)
    elif path.suffix:
        vectors = WordVectors.read(path)
    else:
        from .native import vectors_from_flair

        vectors = vectors_from_flair(str(source))
    return vectors if subwords else vectors.without_subwords()
