"""`guji serve`."""

import logging
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from ..task import Task
from . import options
from .options import EMBEDDED, absolute


def serve(
    folder: Annotated[Path, Argument(help="Where your texts and corrections are saved.")] = Path(
        "guji-works"
    ),
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    dictionary: options.Dictionary = None,
    model: options.Model = EMBEDDED,
    translator: Annotated[
        Path | None, Option(help="A folder from `guji translation`.", show_default="the package's")
    ] = None,
) -> None:
    """Read and correct texts in your browser. Only this machine can reach the page.

    Example: guji serve my-edition
    """
    from werkzeug.serving import make_server

    from ..web.app import create_app
    from ..web.desk import Desk

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ValueError(f"cannot listen on port {port} ({error}); choose another --port") from None
    with listener:
        task = Task(model, dictionary=absolute(dictionary))
        app = create_app(Desk(folder, task, absolute(translator)))
        folder.mkdir(parents=True, exist_ok=True)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"{address}\nYour work is saved in {folder.resolve()}. Ctrl-C stops.", flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
