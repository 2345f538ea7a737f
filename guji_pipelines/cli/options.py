"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..corpora.kinds import Format

EMBEDDED = "guji_pipelines"
RECIPE = Path(__file__).parents[1] / "configs" / "embedded.toml"

Model = Annotated[
    str, Option("--model", "-m", help="An installed pipeline, or a pipeline's folder.")
]
Encoding = Annotated[
    str | None,
    Option(help="The input's encoding. By default UTF-8, UTF-16, GB18030 or Big5 is detected."),
]
GoldFormat = Annotated[
    Format | None,
    Option(
        "--format",
        "-f",
        help="evahan: word/tag. bio: a character and its BIO or BIOES label on each line. "
        "punctuated: text whose marks are to be restored. By default the first line decides.",
    ),
]
Recipe = Annotated[Path, Option(help="The training recipe.", show_default="the embedded model's")]
Corpus = Annotated[Path, Option(help="The folder that `guji corpus prepare` wrote.")]
