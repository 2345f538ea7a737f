"""Register the dictionary with spaCy. Every `Language()` imports this module, so it stays light."""

from typing import Any

from spacy.language import Language


@Language.factory("guji_dictionary")
def make_dictionary(nlp: Language, name: str, path: str) -> Any:
    from .component import Dictionary

    return Dictionary(path)
