"""The ladder of Schweter and Baiter (2019): what each kind of embedding adds to a tagger."""

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, stdev

from guji_flair.columns import read_columns
from guji_flair.features import Contextual, Features, Transformer, WordVectors, train_vectors
from guji_flair.lm import CharacterLM, train_lm
from guji_flair.lm import Training as LMTraining
from guji_flair.recipes import Stack, fit
from guji_flair.smlm import Kind, Noise
from guji_flair.storage import SETTINGS
from guji_flair.tagger import Training, evaluate

from ..files import begin_run, fingerprint, replace_whole
from ..formats.text import UNICODE, read_lines
from .labelled import SPLITS

CORPORA = ("onb", "lft")
#: Each rung's scores, by corpus and then by seed.
Results = dict[str, dict[str, list[dict[str, float]]]]
Report = Callable[[str], object]


@dataclass(frozen=True)
class Ladder:
    """Every language model has the same size and reads the same number of characters."""

    corpus: Path
    seeds: int
    hidden: int
    limit: int
    transformer: str
    layer: int
    epochs: int

    def climb(self, output: Path, report: Report) -> str:
        """Write results.json and results.md, and return the table."""
        splits = {
            name: [read_columns(self.corpus / f"{name}-{split}.tsv") for split in SPLITS]
            for name in CORPORA
        }
        # A wrong name should not come to light only after the other rungs.
        encoder = Transformer.open(self.transformer, [self.layer])
        work = begin_run(output, asdict(self) | {"corpus": fingerprint(self.corpus)}, "vectors")
        path = work / "results.json"
        results: Results = json.loads(path.read_bytes()) if path.exists() else {}
        for rung, stack in self._rungs(work, encoder, report):
            for name, (train, dev, test) in splits.items():
                runs = results.setdefault(rung, {}).setdefault(name, [])
                for seed in range(len(runs) + 1, self.seeds + 1):
                    tagger = fit(
                        train, dev, stack, Training(epochs=self.epochs, varied=0, seed=seed)
                    )
                    scores = (evaluate(tagger, split)["f1"] for split in (dev, test))
                    runs.append(dict(zip(SPLITS[1:], scores, strict=True)))
                    report(f"{rung}, {name}, seed {seed}: dev F1 {100 * runs[-1]['dev']:.2f}")
                    with replace_whole(path) as file:
                        file.write(json.dumps(results, indent=2).encode())
        (output / "results.md").write_text(table(results) + "\n", "utf-8")
        shutil.copy(path, output)
        shutil.rmtree(work)
        return table(results)

    def _lines(self, *names: str) -> Iterator[str]:
        for name in names:
            yield from read_lines(self.corpus / f"{name}.txt", detect=UNICODE)

    def _rungs(self, work: Path, encoder: Features, report: Report) -> Iterator[tuple[str, Stack]]:
        if not (work / "vectors" / SETTINGS).exists():
            report("Training word vectors")
            train_vectors(self._lines("wikipedia"), epochs=3).save(work / "vectors")
        words = WordVectors.load(work / "vectors")
        yield "word vectors", Stack(features=[words], characters=False)
        yield "+ characters", Stack(features=[words])

        def pair(name: str, texts: list[str], noise: Noise | None = None) -> Stack:
            models = []
            for direction in ("forward", "backward"):
                folder = work / f"{name}-{direction}"
                if not (folder / SETTINGS).exists():
                    report(f"Training the language model {folder.name}")
                    sizes = {"hidden": self.hidden, "limit": self.limit}
                    training = LMTraining(
                        forward=direction == "forward", rate=0.012, as_written=True, **sizes
                    )
                    train_lm(self._lines(*texts), folder, training, noise=noise)
                models.append(Contextual(CharacterLM.load(folder)))
            return Stack(features=[words, *models])

        yield "+ clean LM", pair("clean", ["wikipedia"])
        for kind in Kind:
            noise = Noise(kind, self._lines(*(f"{name}-train" for name in CORPORA)))
            yield f"+ SMLM LM, {kind}", pair(kind, ["wikipedia"], noise)
        yield "+ period LM", pair("period", ["diarium", "reichsanzeiger"])
        yield "+ transformer, frozen", Stack(features=[words, encoder])


def table(results: Results) -> str:
    """Return the mean F1 and its standard deviation over the seeds, as Markdown."""
    columns = [(name, split) for name in CORPORA for split in SPLITS[1:]]
    rows = [["Embeddings", *(f"{name.upper()} {split}" for name, split in columns)], ["---"] * 5]
    for rung, corpora in results.items():
        scores = ([100 * run[split] for run in corpora[name]] for name, split in columns)
        cells = (f"{mean(x):.1f}" + (f" ± {stdev(x):.1f}" if x[1:] else "") for x in scores)
        rows.append([rung, *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
