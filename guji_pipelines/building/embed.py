"""Score a built pipeline on the held-out sets, and put it in the package."""

import json
import shutil
import tomllib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpora.gold import read_gold, read_gold_file
from .calibration import calibrate
from .evaluate import evaluate

_META = Path(__file__).parents[1] / "configs" / "meta.toml"
#: For each row of the score table: the corpus, and how its text is changed.
_SETS: dict[str, tuple[str, dict[str, Any]]] = {
    "evahan": ("evahan", {}),
    "evahan_simplified": ("evahan", {"simplified": True}),
    "evahan_stripped": ("evahan", {"stripped": True}),
    "chisiec": ("chisiec", {}),
    "chisiec_stripped": ("chisiec", {"stripped": True}),
    "histories": ("histories", {}),
}


def score_test_sets(nlp: Language, corpus: Path) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield the name of each row, and its F1 for each measure."""
    for name, (stem, changes) in _SETS.items():
        lines = (corpus / f"{stem}-test.txt").read_text("utf-8").splitlines()
        report = evaluate(nlp, read_gold(nlp.vocab, lines, None, **changes))
        yield name, {measure: round(scores["f"], 4) for measure, scores in report.items()}


def embed(nlp: Language, corpus: Path, package: Path) -> dict[str, dict[str, float]]:
    """Write `models/lzh` and `meta.json` in `package`; return the test F1 scores put there."""
    # The last stage trains on EvaHan's dev set, so words and tags keep the model's own chances.
    dev = (corpus / f"{name}-dev.txt" for name in ("chisiec", "histories"))
    calibrate(nlp, [doc for path in dev for doc in read_gold_file(nlp.vocab, path, "utf-8", None)])
    performance = dict(score_test_sets(nlp, corpus))
    nlp.meta |= tomllib.loads(_META.read_text("utf-8"))
    nlp.meta |= {"version": version("guji-pipelines"), "performance": performance}
    folder = package / "models" / "lzh"
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    nlp.to_disk(folder, exclude=["meta.json", "vocab"])
    text = json.dumps(nlp.meta, ensure_ascii=False, indent=2)
    (package / "meta.json").write_text(text + "\n", "utf-8")
    return performance
