"""Score a built pipeline on the held-out sets, and put it in the package."""

import json
import shutil
import tomllib
from importlib.metadata import version
from pathlib import Path

from spacy.language import Language

from ..corpora.gold import read_gold
from .evaluate import Report, evaluate

_META = Path(__file__).parents[1] / "configs" / "meta.toml"
#: For each row of the score table: the corpus, and how its text is changed.
_SETS: dict[str, tuple[str, dict[str, bool]]] = {
    "evahan": ("evahan", {}),
    "evahan_simplified": ("evahan", {"simplified": True}),
    "evahan_stripped": ("evahan", {"stripped": True}),
    "chisiec": ("chisiec", {}),
    "chisiec_stripped": ("chisiec", {"stripped": True}),
    "histories": ("histories", {}),
}


def score_held_out(nlp: Language, corpus: Path, split: str) -> dict[str, Report]:
    reports = {}
    for name, (stem, changes) in _SETS.items():
        lines = (corpus / f"{stem}-{split}.txt").read_text("utf-8").splitlines()
        reports[name] = evaluate(nlp, read_gold(nlp.vocab, lines, None, **changes))
    return reports


def embed(nlp: Language, corpus: Path, package: Path) -> dict[str, dict[str, float]]:
    """Write `models/lzh` and `meta.json` in `package`; return the test F1 scores put there."""
    performance = {
        name: {measure: round(scores["f"], 4) for measure, scores in report.items()}
        for name, report in score_held_out(nlp, corpus, "test").items()
    }
    nlp.meta |= tomllib.loads(_META.read_text("utf-8"))
    nlp.meta |= {"version": version("guji-pipelines"), "performance": performance}
    folder = package / "models" / "lzh"
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    nlp.to_disk(folder, exclude=["meta.json", "vocab"])
    text = json.dumps(nlp.meta, ensure_ascii=False, indent=2)
    (package / "meta.json").write_text(text + "\n", "utf-8")
    return performance
