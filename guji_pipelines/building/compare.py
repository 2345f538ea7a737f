"""The Guji paper's comparison: encoders by tasks by scripts."""

import json
import sys
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from ..conversion import Script
from ..corpora.gold import read_gold
from ..files import fingerprint, replace_whole
from .evaluate import Report, evaluate
from .transformer import TransformerRecipe, encoder_settings, transformer_config


class Task(NamedTuple):
    heads: tuple[str, ...]
    #: The measures that it reports, and their titles.
    measures: dict[str, str]


#: One punctuator serves two of the paper's four tasks.
TASKS = {
    "entities": Task(("ner",), {"entities": "Entities"}),
    "words": Task(("segmenter", "tagger"), {"words_with_tags": "Words with tags"}),
    "punctuation": Task(("punctuator",), {"breaks": "Breaks", "marks": "Marks"}),
}


def _train_and_score(
    encoder: dict[str, Any], task: str, script: Script, recipe: TransformerRecipe, corpus: Path
) -> Report:
    """The corpora are split before they are converted, so a sentence's copies stay together."""
    source = recipe.compare[task]
    recipe = replace(recipe, stages=[{"share": 1, "sources": [source]}])
    config = transformer_config(encoder, TASKS[task].heads, recipe, corpus)
    config["corpora"]["train"]["script"] = script.value
    config["corpora"]["dev"]["limit"] = 1
    nlp = init_nlp(config)
    train(nlp, stdout=sys.stderr)

    text = (corpus / f"{source['name']}-test.txt").read_text("utf-8")
    scripts = (Script.TRADITIONAL, Script.SIMPLIFIED) if script == Script.MIXED else (script,)
    copies = (read_gold(nlp.vocab, text.splitlines(), script=one) for one in scripts)
    return evaluate(nlp, (doc for copy in copies for doc in copy))


def compare(
    encoders: list[str],
    tasks: Collection[str],
    scripts: Collection[Script],
    recipe: TransformerRecipe,
    corpus: Path,
    scores: Path,
) -> Iterator[str]:
    """Yield the lines of a Markdown table for each measure. `scores` keeps the finished runs."""
    # Every encoder reads the text as it is written, or the three scripts would be one.
    settings = {name: encoder_settings(name, Script.MIXED) for name in encoders}
    weights = {name: fingerprint(name) for name in encoders}
    done = _read_scores(scores)
    for task in tasks:
        reports, stem = {}, recipe.compare[task]["name"]
        data = [fingerprint(corpus / f"{stem}{ending}") for ending in (".npz", "-test.txt")]
        for script in scripts:
            for name in encoders:
                run: dict = {"encoder": name, "task": task, "script": script}
                run |= {"weights": weights[name], "data": data, "recipe": asdict(recipe)}
                if not any(one["run"] == run for one in done):
                    print(f"{task}, {script}, {name}", file=sys.stderr)
                    report = _train_and_score(settings[name], task, script, recipe, corpus)
                    done.append({"run": run, "scores": report})
                    with replace_whole(scores) as file:
                        file.write(json.dumps(done, ensure_ascii=False).encode())
                reports[script, name] = next(one["scores"] for one in done if one["run"] == run)
        for measure, title in TASKS[task].measures.items():
            yield from (f"## {title}", "", "| Script | Encoder | P | R | F1 |", "|---" * 5 + "|")
            for (script, name), report in reports.items():
                figures = " | ".join(f"{100 * report[measure][key]:.2f}" for key in "prf")
                yield f"| {script} | {name} | {figures} |"
            yield ""


def _read_scores(path: Path) -> list[dict[str, Any]]:
    try:
        stored = json.loads(path.read_bytes()) if path.exists() else []
        return [{"run": one["run"], "scores": one["scores"]} for one in stored]
    except ValueError, KeyError, TypeError:
        raise ValueError(f"{path} is not a file of earlier scores; choose another") from None
