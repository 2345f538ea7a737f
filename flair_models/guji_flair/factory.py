"""Register the tagger with spaCy. Every spaCy program imports this module, so it stays light."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc


@Language.factory(
    "guji_historic_ner", default_config={"model": "guji-de"}, assigns=["doc.ents", "token.ent_type"]
)
def make_historic_ner(nlp: Language, name: str, model: str) -> Callable[[Doc], Doc]:
    try:
        from .component import HistoricNER
    except ModuleNotFoundError as error:
        command = 'pip install "guji-pipelines[historic]"'
        raise ImportError(f"{name} needs {error.name}. Install with: {command}") from None
    return HistoricNER(model)
