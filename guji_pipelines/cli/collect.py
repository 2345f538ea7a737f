"""`guji collect`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guji_components.extras import require


def collect(
    seeds: Annotated[
        list[Path],
        Argument(
            metavar="SEED...",
            help="A PDF whose links to visit, a list of links, or a folder of documents.",
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write. An earlier run there resumes.")
    ],
    clean: Annotated[
        bool, Option(help="As the SEMIC study does: lower case, and only letters and digits.")
    ] = True,
    browser: Annotated[bool, Option("--browser", help="Run pages' scripts in Chromium.")] = False,
    delay: Annotated[float, Option(min=0, help="Seconds between two requests to a host.")] = 1,
    timeout: Annotated[float, Option(min=0.1, help="Seconds for one request.")] = 30,
    megabytes: Annotated[float, Option(min=0, help="The largest document.")] = 30,
    allow_host: Annotated[
        list[str] | None, Option(help="Allow this private host. May be given more than once.")
    ] = None,
    allow_private: Annotated[
        bool, Option("--allow-private", help="Allow every private address.")
    ] = False,
    allow_files: Annotated[bool, Option("--allow-files", help="Follow file: links.")] = False,
) -> None:
    """Build a corpus for `guji pretrain` from links or documents.

    Example: guji collect report.pdf --output tourism
    """
    require("cluster", "guji collect")
    if browser:
        require("browser", "--browser")
    from ..collecting.collect import Collector, find_sources
    from ..collecting.fetch import Fetcher, Limits

    sources = [source for seed in seeds for source in find_sources(seed, output)]
    hosts = [host.lower() for host in allow_host or ()]
    size = int(megabytes * 1e6)
    fetcher = Fetcher(
        Limits(delay=delay, timeout=timeout, size=size, allow_private=allow_private, hosts=hosts)
    )
    with ExitStack() as stack:
        render = None
        if browser:
            from ..collecting.browser import chromium, renderer

            render = renderer(stack.enter_context(chromium()), fetcher)
        figures = Collector(output, fetcher, allow_files=allow_files, render=render).collect(
            sources, clean
        )
    for name, value in figures.items():
        shown = (
            ", ".join(f"{k} ({n})" for k, n in value.items())
            if name == "languages"
            else f"{value:,}"
        )
        print(f"{name.replace('_', ' '):26} {shown}")
    if not figures["documents"]:
        raise ValueError(f"nothing was collected; {output / 'sources.csv'} says why")
    if figures["failures"]:
        print(f"{output / 'sources.csv'} has the reason for each failure")
