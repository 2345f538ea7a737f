"""What an install gives: entry points, a light start, and docs that run."""

import re
from importlib.metadata import distribution
from pathlib import Path

import pytest
import spacy

import guji_pipelines

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
WITHOUT_TORCH = "import sys; sys.modules['torch'] = sys.modules['onnx'] = None\n"


def test_every_entry_point_loads():
    points = distribution("guji-pipelines").entry_points
    assert all(point.load() for point in points)
    assert set(points.select(group="spacy_factories").names) <= set(spacy.blank("en").factory_names)


def test_the_model_is_small_and_described():
    package = Path(guji_pipelines.__file__).parent
    for model in (package / "models").iterdir():
        assert sum(path.stat().st_size for path in model.rglob("*")) <= 30_000_000
    assert spacy.info("guji_pipelines")["version"] == distribution("guji-pipelines").version


def test_other_spacy_users_pay_nothing(python):
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    modules = python("-c", code).stdout.decode().split()
    assert "guji_components.factories" in modules
    assert not {"onnxruntime", "opencc", "guji_components.units"} & set(modules)


def test_the_main_job_needs_no_torch_and_no_network(python):
    code = (
        "sys.addaudithook(lambda event, _: event == 'socket.connect' and sys.exit(event))\n"
        "import spacy; assert spacy.load('guji_pipelines')('項籍者下相人也').ents"
    )
    assert python("-c", WITHOUT_TORCH + code).stderr == b""


def test_a_missing_extra_is_named(python):
    code = WITHOUT_TORCH + "from guji_pipelines.cli import main; main()"
    result = python("-c", code, "model", "train", "heads", "a.pt", "--corpus", ".", check=False)
    assert result.returncode == 1
    assert b'pip install "guji-pipelines[train]"' in result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_print_what_they_say(page, capsys):
    """Run each Python example. A line that starts with `# → ` is its output."""
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall("^# → (.*)", code, re.MULTILINE)


def test_the_model_card_has_the_scores_of_the_shipped_model(nlp):
    card = (ROOT / "docs/embedded-model.md").read_text("utf-8")
    for scores in nlp.meta["performance"].values():
        for measure, score in scores.items():
            assert ":" in measure or f"{100 * score:.2f}" in card
