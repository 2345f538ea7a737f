"""Register the translator with spaCy. Every `Language()` imports this module, so it stays light."""

from typing import Any

from spacy.language import Language
from spacy.tokens import Span

# Here, so that stored Docs can be read without the component.
Span.set_extension("translation", default=None, force=True)


@Language.factory(
    "guji_translator",
    default_config={"model": None, "beam": None, "script": None},
    requires=["doc.sents"],
    assigns=["span._.translation"],
)
def make_translator(
    nlp: Language, name: str, model: str | None, beam: int | None, script: str | None
) -> Any:
    from .component import TranslatorPipe
    from .engines import BEAM

    return TranslatorPipe(model, BEAM if beam is None else beam, script)
