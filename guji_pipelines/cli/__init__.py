"""The `guji` command. A command imports spaCy or torch only when it runs, so `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
from concurrent.futures import BrokenExecutor
from importlib.metadata import version
from typing import Annotated

import typer

from guji_components.extras import MissingExtraError

from . import (
    annotate,
    cluster,
    collect,
    convert,
    corpus,
    evaluate,
    finetune,
    historic,
    model,
    pretrain,
    serve,
    shrink,
    translate,
)

app = typer.Typer(
    help="Punctuation, sentences, words, parts of speech and entities for Classical Chinese.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(annotate.annotate)
app.command()(annotate.punctuate)
app.command()(translate.translate)
app.command()(serve.serve)
app.command()(finetune.finetune)
app.command()(convert.convert)
app.command()(evaluate.evaluate)
app.command()(collect.collect)
app.command()(cluster.cluster)
app.command()(cluster.compare)
app.command()(pretrain.pretrain)
app.command()(shrink.export)
app.command()(shrink.distil)
app.add_typer(corpus.app, name="corpus")
app.add_typer(historic.app, name="historic")
app.add_typer(model.app, name="model")
app.add_typer(translate.app, name="translation")


def _print_version(asked: bool) -> None:
    if asked:
        print(version("guji-pipelines"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _skip_collection() -> None:
    # Triton, which torch may load, would take its uncollected objects for leaks and list them.
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # An exit, unlike the default action, lets a half-written file be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # torch and spaCy make millions of objects on import. Searching them for cycles again and
    # again, and once more at exit, is a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(_skip_collection)
    try:
        app(prog_name="guji")
    except BrokenExecutor:
        sys.exit("guji: a worker was killed, perhaps for lack of memory. Try fewer --workers.")
    except ModuleNotFoundError as error:
        if error.name != "gensim":
            raise
        sys.exit("guji: this needs gensim. In a clone, build it: python tools/install_gensim.py")
    except (OSError, ValueError, MissingExtraError) as error:
        message = str(error).strip()
        if isinstance(error, OSError) and error.strerror:
            where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            message = where + error.strerror
        sys.exit(f"guji: {message}")
