"""What is to be done with a text: which pipeline reads it, set up how, and for which format."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .files import fingerprint
from .formats.paragraphs import Paragraph

if TYPE_CHECKING:
    from spacy.language import Language

    from .formats.annotated import Annotated

#: The components that punctuation does not need.
_NOT_FOR_MARKS = {"guji_senter", "guji_ner", "guji_segmenter", "guji_tagger", "guji_merger"}


@dataclass(frozen=True)
class Translating:
    """The settings of `guji_translator`."""

    model: str | None = None
    beam: int | None = None
    script: str | None = None


@dataclass(frozen=True)
class Task:
    """It is small and hashable, so that a worker can be sent it and keep its pipeline."""

    model: str
    format: str = "jsonl"
    dictionary: str | None = None
    #: Whether restored marks are those of 句讀, and whether the text's own are taken out first.
    judou: bool = False
    afresh: bool = False
    translating: Translating | None = None

    def stamp(self) -> dict[str, Any]:
        """Changes when the output would."""
        own = Path(__file__).with_name("models") if self.model == __package__ else self.model
        files = {"model": own, "dictionary": self.dictionary}
        files["translator"] = self.translating.model if self.translating else None
        return asdict(self) | {key: name and fingerprint(name) for key, name in files.items()}

    def load(self) -> Language:
        import spacy

        nlp: Any = spacy.load(self.model)
        factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}

        def disable(*unwanted: str) -> None:
            nlp.select_pipes(disable=[name for name in factories if factories[name] in unwanted])

        if self.format in ("punctuated", "differences"):
            if "guji_punctuator" not in factories.values():
                raise ValueError(f"{self.model} has no punctuator")
            disable(*_NOT_FOR_MARKS)
        if self.dictionary:
            disable("guji_dictionary")
            config = {"path": self.dictionary}
            nlp.add_pipe("guji_dictionary", "own_dictionary", first=True, config=config).load()
        if self.translating:
            if "guji_senter" not in factories.values():
                raise ValueError(f"{self.model} has no senter, which translation needs")
            disable("guji_translator")
            nlp.add_pipe("guji_translator", "translating", config=asdict(self.translating)).load()
        return nlp

    def annotate(self, nlp: Language, paragraphs: Sequence[Paragraph]) -> Iterator[Annotated]:
        from guji_components.extensions import to_judou

        from .afresh import keep_last_mark, without_marks
        from .formats.annotated import Passage
        from .formats.indexes import EDITION

        editions: Sequence = [() for _ in paragraphs]
        if self.afresh:
            paragraphs, editions = zip(*map(without_marks, paragraphs), strict=True)
        docs = nlp.pipe(passage.text for paragraph in paragraphs for passage in paragraph)
        for paragraph, own in zip(paragraphs, editions, strict=True):
            annotated = [Passage(next(docs), passage) for passage in paragraph]
            for passage, edition in zip(annotated, own, strict=False):
                passage.doc.user_data[EDITION] = edition | {"judou": self.judou}
                keep_last_mark(passage.doc, passage.text, edition["marks"])
            if self.judou:
                for passage in annotated:
                    to_judou(passage.doc)
            yield annotated
