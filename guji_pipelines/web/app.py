"""The HTTP routes. docs/serve.md describes them."""

import io
from typing import Any

import orjson
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from ..corrections.work import Work
from ..formats.editions import Reading
from ..formats.output import suffix_of
from ..formats.pages import STYLE
from ..formats.plain import Layout
from .desk import EXPORTS, Desk

#: The bytes of a request.
LARGEST = 30_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _json(value: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, mimetype="application/json")


def _body() -> dict[str, Any]:
    try:
        body = orjson.loads(request.get_data())
    except ValueError:
        body = None
    return body if isinstance(body, dict) else abort(400, "the body must be a JSON object")


def _text() -> str:
    return text if isinstance(text := _body().get("text"), str) else abort(400, "`text` is missing")


def _refuse_other_sites() -> None:
    """A browser says where a request comes from. Flask checks the host, against DNS rebinding."""
    own = request.host_url.rstrip("/")
    fetched = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or fetched not in ("none", "same-origin"):
        abort(403, "requests from other sites are refused; type this address in the address bar")


def create_app(desk: Desk) -> Flask:
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=LARGEST)
    app.before_request(_refuse_other_sites)

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(ValueError)
    @app.errorhandler(OSError)
    def fail(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            said = f"larger than {LARGEST // 10**6} MB" if error.code == 413 else error.description
            return _json({"error": said}, error.code or 500)
        return _json({"error": str(error)}, 400 if isinstance(error, ValueError) else 500)

    def work(name: str) -> Work:
        return desk.work(name) or abort(404, f"there is no work {name!r}")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/text.css")
    def style() -> Response:
        return send_file(STYLE)

    @app.post("/api/annotate")
    def annotate() -> Response:
        records = desk.annotate(_text(), "jsonl").splitlines()
        return Response(b'{"paragraphs":[%b]}' % b",".join(records), mimetype="application/json")

    @app.post("/api/translate")
    def translate_text() -> Response:
        return _json({"translation": desk.annotate(_text(), "translated").decode()[:-1]})

    @app.get("/api/works")
    def works() -> Response:
        return _json({"works": desk.names(), "folder": str(desk.folder.resolve())})

    @app.post("/api/works")
    def add() -> Response:
        given = request.args
        layout = Layout(given["layout"]) if given.get("layout") else None
        options = given.get("notes", ""), given.get("column") or "text"
        reading = Reading(given.get("encoding"), layout, *options)
        return _json(
            {"name": desk.add(given.get("name", "text.txt"), request.get_data(), reading)}, 201
        )

    @app.get("/api/works/<name>")
    def show(name: str) -> Response:
        own = work(name)
        about = {"labels": own.labels(), "tags": desk.labels("guji_tagger"), "edits": own.edits()}
        return _json({"name": name, **about, "sections": own.sections()})

    @app.post("/api/works/<name>/edits")
    def edit(name: str) -> Response:
        return _json({"sections": work(name).edit(_body()), "edits": work(name).edits()})

    @app.post("/api/works/<name>/undo")
    def undo(name: str) -> Response:
        return _json({"sections": work(name).undo(), "edits": work(name).edits()})

    @app.get("/api/works/<name>/translation/<int(max=99999999):first>/<int(max=99999999):last>")
    def translate(name: str, first: int, last: int) -> Response:
        return _json({"translations": desk.translate(work(name), first, last)})

    @app.get("/api/works/<name>/export/<format_>")
    def export(name: str, format_: str) -> Response:
        if format_ not in EXPORTS:
            abort(404, f"the formats are {', '.join(EXPORTS)}")
        content = desk.export(work(name), format_, request.args.get("style") == "judou")
        download = name + suffix_of(format_)
        return send_file(io.BytesIO(content), "application/octet-stream", True, download)

    return app
