"""Run a translation model: ours as int8 on CTranslate2, or a fine-tuned GPT on transformers."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from guji_components.extras import require

from .symbols import END, FILE, PAD, SLOTS, STAND_INS, UNKNOWN, Symbols, bigrams_of
from .translator import Engine, longest_answer

EMBEDDED = Path(__file__).parents[1] / "models" / "translator"
#: What `guji translation` writes beside a model, and the version of that folder's layout.
RECORD, FORMAT = "translation.json", 1
BEAM = 4
#: Source symbols in a batch.
_BATCH = 768
_SLOT_OF = dict(zip(STAND_INS, SLOTS, strict=True))
_STAND_IN_OF = dict(zip(SLOTS, STAND_INS, strict=True))


def _tokens(source: str) -> list[str]:
    """CTranslate2 parts a token's features with ￨, and takes any rare bigram as unknown."""
    symbols = [*(_SLOT_OF.get(one, one) for one in source), END]
    return list(map("￨".join, zip(symbols, bigrams_of(source), strict=True)))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


class SmallEngine:
    def __init__(self, folder: Path, beam: int) -> None:
        with _reading(folder / FILE):
            self._folder, self._beam, self._known = folder, beam, Symbols.load(folder).known
        #: CTranslate2's threads do not survive a fork, so each process loads its own copy.
        self._models: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_models": {}}

    def knows(self, character: str) -> bool:
        return character in self._known

    def __call__(self, sources: Sequence[str]) -> list[list[str]]:
        import ctranslate2

        if (process := os.getpid()) not in self._models:
            with _reading(self._folder):
                model = ctranslate2.Translator(
                    str(self._folder), compute_type="int8", intra_threads=1
                )
            self._models[process] = model
        results = self._models[process].translate_batch(
            list(map(_tokens, sources)),
            max_batch_size=_BATCH,
            batch_type="tokens",
            beam_size=self._beam,
            num_hypotheses=self._beam,
            max_decoding_length=longest_answer(max(map(len, sources))),
            suppress_sequences=[[UNKNOWN], [PAD]],
        )
        return [
            [
                "".join([_STAND_IN_OF.get(one, one) for one in answer])
                for answer in result.hypotheses
            ]
            for result in results
        ]


def write_record(folder: Path, **facts: Any) -> None:
    (folder / RECORD).write_text(json.dumps({"format": FORMAT} | facts, indent=2) + "\n", "utf-8")


def load_engine(folder: Path | str | None = None, beam: int = BEAM) -> Engine:
    folder = Path(folder or EMBEDDED)
    if not (folder / RECORD).is_file():
        raise ValueError(
            f"{folder} is not a model that `guji translation` made: it has no {RECORD}"
        )
    with _reading(folder / RECORD):
        found = json.loads((folder / RECORD).read_bytes())["format"]
    if found != FORMAT:
        raise ValueError(f"{folder} has format {found}; upgrade guji-pipelines to use it")
    if beam < 1:
        raise ValueError(f"the beam is {beam}, and must be 1 or more")
    if (folder / "model.bin").exists():
        return SmallEngine(folder, beam)
    require("transformers", "a fine-tuned GPT")
    from .gpt import GptEngine

    return GptEngine(folder, beam)
