import os
import shlex
import subprocess
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import spacy

from guji_pipelines.cli import main

# The workers inherit this. They already fill the cores, and torch's idle threads would spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def nlp():
    return spacy.load("guji_pipelines")


@pytest.fixture(autouse=True)
def quick_start(request, tmp_path_factory, monkeypatch):
    """Hide spacy-transformers from subprocesses, as in a base install.

    Every spaCy program imports it, and torch with it, which would double the time of the tests.
    """
    if not request.node.get_closest_marker("spacy_transformers"):
        package = tmp_path_factory.getbasetemp() / "hidden" / "spacy_transformers"
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").touch()
        (package / "pipeline_component.py").write_text("make_transformer = None")
        monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)


@pytest.fixture
def python(tmp_path):
    """Run Python in a fresh process in the test's folder; fail unless `check` is off."""

    def run(*arguments, stdin=b"", check=True, **options):
        command = [sys.executable, *map(str, arguments)]
        options.setdefault("cwd", tmp_path)
        result = subprocess.run(command, input=stdin, capture_output=True, **options)
        assert not check or result.returncode == 0, (result.stdout + result.stderr).decode()
        return result

    return run


@pytest.fixture
def guji(python):
    return lambda *arguments, **options: python("-m", "guji_pipelines", *arguments, **options)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Run `guji` in this process, which has torch loaded, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(line, fails=False):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["guji", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        assert bool(stop.value.code) == fails, stop.value.code
        return stop.value.code if fails else capfd.readouterr().out

    return run


@pytest.fixture
def serve():
    """Start a local server. `answer` takes the request, and gives a status, headers and a body."""
    servers = []

    def start(answer, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if not (answered := answer(self)):
                    return
                status, headers, body = answered
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.writelines([body] if isinstance(body, bytes) else body)

            do_POST = do_GET  # noqa: N815

            def log_message(self, *arguments):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
