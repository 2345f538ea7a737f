import subprocess
import sys

import pytest
import spacy


@pytest.fixture(scope="session")
def nlp():
    return spacy.load("guji_pipelines")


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
