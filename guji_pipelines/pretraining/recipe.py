"""The settings of a training run, read from a TOML file."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guji_components.compact.shape import Shape

#: The recipe of the embedded model.
RECIPE = Path(__file__).parents[1] / "configs" / "embedded.toml"


@dataclass(frozen=True, kw_only=True)
class Source:
    """One corpus's part in every batch."""

    #: The stem of its `.npz` file.
    name: str
    #: Places in each batch, gaps included.
    places: int
    #: The weight of its loss.
    weight: float = 1.0
    #: Whether its own marks train the punctuator and the sentence splitter.
    punctuation: bool = False
    #: Whether the large teachers label it, for every head.
    taught: bool = False
    #: The chance that a sentence starts a new passage.
    cut: float = 0.05
    #: The shares of passages that keep all their marks, and only some. The rest keep none.
    all_marks: float = 0.0
    some_marks: float = 0.0
    #: The share of characters that are masked.
    mask: float = 0.0
    #: The share of entities that give way to another of the same label and length.
    swap: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Stage:
    steps: int
    sources: list[Source]
    #: Whether it trains the large teacher, and not the compact encoder.
    teacher: bool = False
    #: Peak learning rates: of the blocks' matrices (Muon), the n-gram table (Adagrad), the
    #: character table and everything else (both AdamW). With a `matrix_rate` of 0 the matrices
    #: count as everything else, which suits small corpora.
    matrix_rate: float
    ngram_rate: float = 0.0
    character_rate: float
    rate: float
    weight_decay: float = 0.01
    #: The share of steps, at the end, over which the rates fall to zero.
    decay: float = 0.5
    #: The weight of the loss for guessing masked characters.
    mask_weight: float = 0.0
    #: Whether the heads and the layer under them start afresh, not from the stage before.
    fresh_heads: bool = False
    dropout: float = 0.0
    ngram_dropout: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Bert:
    """The teacher that labels raw text with words and tags."""

    #: A name on the Hugging Face hub and its commit, or a folder.
    name: str
    revision: str
    #: The labelled corpus that it learns from.
    source: str
    steps: int
    #: Windows of text in each batch.
    windows: int
    rate: float


@dataclass(frozen=True, kw_only=True)
class Taught:
    """The raw text that teachers label."""

    #: Characters of the paragraphs most like the labelled corpus, and of paragraphs at random.
    alike: int
    random: int
    #: The BERT's share in each label. A compact teacher has the rest.
    bert_share: float


@dataclass(frozen=True, kw_only=True)
class TeacherShape:
    width: int
    #: The width inside each block's perceptron.
    hidden: int
    heads: int
    layers: int
    #: The places that it reads at once, and the blanks between two paragraphs.
    window: int = 256
    gap: int = 1

    @property
    def output(self) -> int:
        return self.width


@dataclass(frozen=True, kw_only=True)
class Varied:
    """The corpus `varied`: copies of labelled corpora and of the raw text most like them."""

    like: list[str]
    characters: int
    copies: int
    #: The share of characters that the teacher guesses anew, in each copy but the first.
    mask: float

    def __post_init__(self) -> None:
        if isinstance(self.like, str):
            raise ValueError(f'[varied] needs a list: like = ["{self.like}"]')


_SECTIONS = {
    "shape": Shape,
    "bert": Bert,
    "taught": Taught,
    "teacher": TeacherShape,
    "varied": Varied,
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int
    #: The most characters and n-grams that the vocabulary may hold.
    characters: int
    ngrams: int
    shape: Shape
    #: Added to the score of a character's being a word by itself, once training is over.
    single_bias: float = 0.0
    stages: dict[str, Stage]
    #: The first two are for `guji model teach`, and the others for a teacher of the recipe's own.
    bert: Bert | None = None
    taught: Taught | None = None
    teacher: TeacherShape | None = None
    varied: Varied | None = None

    def section(self, name: str) -> Any:
        if (found := getattr(self, name)) is None:
            raise ValueError(f"the recipe has no section [{name}]")
        return found

    def shape_of(self, stage: str) -> Shape | TeacherShape:
        return self.section("teacher") if self.stages[stage].teacher else self.shape

    @classmethod
    def load(cls, path: Path) -> "Recipe":
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        try:
            stages = {
                name: Stage(**stage | {"sources": [Source(**one) for one in stage["sources"]]})
                for name, stage in settings["stages"].items()
            }
            settings |= {x: kind(**settings[x]) for x, kind in _SECTIONS.items() if x in settings}
            settings["stages"] = stages
            return cls(**settings)
        except (KeyError, TypeError) as error:
            raise ValueError(f"{path} has a missing or unknown setting: {error}") from None
