"""`guji cluster` and `guji compare`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from guji_components.extras import require

from ..clustering import Preset
from ..files import new_folder

_ENCODERS = "A Hugging Face model's name or folder, guji (Classical Chinese), word2vec or tfidf."
Source = Annotated[
    Path,
    Argument(metavar="INPUT", help="A CSV, TSV, xlsx or JSONL file, or a folder of documents."),
]
Folder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
TextColumn = Annotated[str, Option(help="The column that has the documents.")]
LabelColumn = Annotated[
    str | None, Option(help="Known groups, to measure agreement with. A folder has `folder`.")
]
Count = Annotated[
    int | None, Option("--clusters", "-k", min=1, show_default="the elbow of WSS/TSS")
]
Recipe = Annotated[Preset, Option(help="study: the SEMIC study's recipe, on bert-base-uncased.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1)]
Restarts = Annotated[int, Option(min=1, help="K-Means keeps the best of this many starts.")]
Encoding = Annotated[
    str | None, Option(help="By default UTF-8, UTF-16, GB18030, Big5 or Windows-1252 is detected.")
]
_report = partial(echo, err=True)


def cluster(
    source: Source,
    output: Folder,
    text_column: TextColumn = "text",
    count: Count = None,
    encoder: Annotated[
        str | None, Option(help=_ENCODERS, show_default="by the documents' language")
    ] = None,
    preset: Recipe = Preset.DEFAULT,
    label_column: LabelColumn = None,
    seed: Seed = 1,
    restarts: Restarts = 500,
    encoding: Encoding = None,
) -> None:
    """Group documents by topic. Writes assignments.csv, report.html and summary.json.

    The encoder is downloaded once, unless it is a folder or ours. No text leaves this machine.

    Example: guji cluster pledges.csv --text-column Pledge --clusters 6 --output clusters
    """
    require("cluster", "guji cluster")
    from ..clustering.job import Job

    with new_folder(output) as folder:
        job = Job(source, text_column, label_column, encoding, _report)
        found = job.run(encoder, count, preset=preset, seed=seed, restarts=restarts)
        job.write(folder, {"cluster": found})
    for number, described in enumerate(found.summary()["clusters"]):
        print(f"{number:3} {described['size']:7}  {', '.join(described['keywords'][:8])}")
    _report(f"Wrote {output / 'report.html'}")


def compare(
    source: Source,
    output: Folder,
    encoders: Annotated[list[str], Option("--encoder", help=f"{_ENCODERS} Give it for each.")],
    text_column: TextColumn = "text",
    count: Annotated[
        int | None, Option("--clusters", "-k", min=1, show_default="chosen for the first encoder")
    ] = None,
    preset: Recipe = Preset.DEFAULT,
    label_column: LabelColumn = None,
    judge: Annotated[
        str | None,
        Option(
            help="A language model that names the clusters and checks them: a Hugging Face name "
            "or folder, run here, or with --endpoint the model's name there."
        ),
    ] = None,
    endpoint: Annotated[
        str | None,
        Option(
            help="An OpenAI-compatible API, such as http://localhost:11434/v1. The documents are "
            "sent to it. Its key is read from GUJI_API_KEY."
        ),
    ] = None,
    judged: Annotated[int, Option(min=1, help="The most documents that the model files.")] = 500,
    cache: Annotated[
        Path | None, Option(help="The file that keeps its answers.", show_default="beside --output")
    ] = None,
    seed: Seed = 1,
    restarts: Restarts = 500,
    encoding: Encoding = None,
) -> None:
    """Group the same documents with several encoders, and score them side by side.

    Example: guji compare pledges.csv --text-column Pledge -k 6 --encoder roberta-base
    --encoder adapted --output comparison
    """
    require("cluster", "guji compare")
    if endpoint and not judge:
        raise ValueError("--endpoint needs --judge, the name of the model there")
    from ..clustering.chat import Cached, Endpoint, Local
    from ..clustering.job import Job
    from ..clustering.judge import Judge
    from ..clustering.space import check_encoder

    with new_folder(output) as folder:
        job, checker, runs = Job(source, text_column, label_column, encoding, _report), None, {}
        for name in encoders:
            check_encoder(job.documents, name)
        if judge:
            backend = Endpoint(endpoint, judge) if endpoint else Local(judge)
            cache = cache or output.resolve().with_name("guji-answers.sqlite")
            checker = Judge(Cached(backend, cache), job.documents)
            checker.greet()
            job.notes.append(f"The names, accuracy and F1 are model-labelled, by {judge}.")
        for name in dict.fromkeys(encoders):
            found = job.run(name, count, preset=preset, seed=seed, restarts=restarts)
            runs[f"cluster {name}"], count = found, len(found.groups)
            if checker:
                checker.check(found, judged, seed)
                answers = ", ".join(
                    f"{n} {key}" for key, n in found.scores["model_answers"].items() if n
                )
                job.note(f"The model's answers for {name}: {answers.replace('_', ' ')}.")
        job.write(folder, runs)
    scores = [one.scores for one in runs.values()]
    keys = list(dict.fromkeys(k for one in scores for k, v in one.items() if isinstance(v, float)))
    print(*(f"{key:>10}" for key in keys), " encoder")
    for one in runs.values():
        cells = (f"{one.scores.get(key, float('nan')):{max(len(key), 10)}.3f}" for key in keys)
        print(*cells, f" {one.encoder}")
    _report(f"Wrote {output / 'report.html'}")
