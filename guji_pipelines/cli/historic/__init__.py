"""`guji historic`: named entities in historical text."""

from typer import Typer

from . import experiments, tagging, text, training

app = Typer(help="Named entities in historical text and noisy OCR.", no_args_is_help=True)
for command in (
    tagging.tag,
    training.train,
    tagging.evaluate,
    tagging.export,
    text.lm,
    text.perplexity,
    text.noise,
    text.vectors,
    experiments.layers,
    experiments.prepare,
    experiments.ladder,
):
    app.command()(command)
