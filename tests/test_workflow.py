"""The workflows, on tiny data."""

import hashlib
import io
import json
import os
import re
import shutil
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
import spacy
import srsly
import torch
from samples import BIO, BIO_TEXT, EVAHAN, PUNCTUATED, RAW
from tiny import write_model

from guji_components.compact.vocabulary import Vocabulary
from guji_components.conversion.chooser import Chooser
from guji_components.conversion.converter import Converter
from guji_components.units import read_units
from guji_components.view import View
from guji_pipelines import historic
from guji_pipelines.corpora.punctuated import split_of
from guji_pipelines.corpora.sources import MANIFEST, Sources, digest
from guji_pipelines.pretraining import bert, trainer
from guji_pipelines.pretraining.dataset import Dataset
from guji_pipelines.pretraining.network import Network
from guji_pipelines.pretraining.recipe import Recipe
from guji_pipelines.pretraining.teacher import Teacher
from guji_pipelines.pretraining.teachers import Teachers

ROOT = Path(__file__).parents[1]
UNSEEN = "陳勝者，陽城人也，字涉。吳廣者，陽夏人也，字叔。陳涉少時，嘗與人傭耕。"
OTHER = "穆王將征犬戎，祭公謀父諫曰：「不可。先王耀德不觀兵。」"


def write_assets(folder):
    """Write the corpora's files in miniature, and return a manifest for them."""
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(
            "zuozhuan_train_utf8.txt", "\ufeff" + "\r\n".join([*EVAHAN * 3, "禰.r 。"])
        )
    files = {
        "evahan2022/zuozhuan_train_utf8.zip": zipped.getvalue(),
        "evahan2022/EvaHan_testa_gold.txt": "\n".join(EVAHAN).encode(),
        **{f"chisiec/{split}.txt": BIO_TEXT.encode() for split in ("train", "dev", "test")},
        **dict.fromkeys(["c-clue/source.txt", "c-clue/dev.txt"], " ".join(BIO[0][0]).encode()),
        **dict.fromkeys(["c-clue/target.txt", "c-clue/dev-label.txt"], BIO[0][1].encode()),
    }
    manifest = "[files]\n"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        manifest += f'"{name}" = "{hashlib.sha256(content).hexdigest()}"\n'

    chapter = {split_of(f"史记/{n}"): f"史记/{n}/text.txt" for n in range(500)}
    texts = {
        chapter["train"]: PUNCTUATED[::-1],
        chapter["dev"]: ["高祖，沛豐邑中陽里人，姓劉氏，字季。父曰太公，母曰劉媼。"],
        chapter["test"]: [UNSEEN, "又曰：" + PUNCTUATED[0]],
    }
    archives = {
        "classical-modern/texts": ("古文原文", "史记", texts),
        "chinesenotes/corpus": ("corpus", "guoyu", {"guoyu/guoyu001.txt": [OTHER]}),
    }
    for name, (top, book, members) in archives.items():
        members = sorted((path, "\n".join(lines).encode()) for path, lines in members.items())
        (folder / name).parent.mkdir()
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz") as archive:
            for path, content in [*members, ("unlisted/text.txt", b"")]:
                info = tarfile.TarInfo(f"repository-commit/{top}/{path}")
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
        manifest += f'[archives."{name}"]\nsha256 = "{digest(members)}"\n'
        manifest += f'folder = "{top}"\nbooks = "{book}"\n'
    return manifest


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    (tmp_path / "sources.toml").write_text(write_assets(tmp_path / "my data"), "utf-8")
    # The real recipes, made small.
    write_model(tmp_path / "bert")
    for real, small in ("embedded", "recipe"), ("large-teacher", "large"):
        recipe = (ROOT / f"guji_pipelines/configs/{real}.toml").read_text("utf-8")
        for setting, value in {"steps": 6, "places": 96, r"\nwidth": 16, "hidden": 16}.items():
            recipe = re.sub(rf"({setting} = )\d+", rf"\g<1>{value}", recipe)
        recipe = recipe.replace("google-bert/bert-base-chinese", (tmp_path / "bert").as_posix())
        (tmp_path / f"{small}.toml").write_text(recipe, "utf-8")
    recipe = (ROOT / "guji_pipelines/configs/transformer.toml").read_text("utf-8")
    recipe = re.sub(r"(places = )\d+", r"\g<1>40", re.sub(r"(\nsteps = )\d+", r"\g<1>9", recipe))
    (tmp_path / "transformer.toml").write_text(recipe, "utf-8")
    return tmp_path


@pytest.fixture
def workflow(project, python):
    def run(workflow, **settings):
        settings |= {"recipe": "recipe.toml", "manifest": "sources.toml"}
        options = [f"--vars.{name}={value}" for name, value in settings.items()]
        command = "-m", "spacy", "project", "run", workflow, ".", *options
        return python(*command, env=os.environ | {"GUJI_ASSETS": "my data"}).stdout.decode()

    return run


@pytest.mark.parametrize("name", ["embedded", "embedded-gpu"])
def test_the_workflow_builds_a_pipeline(project, workflow, name):
    workflow(name, package="built package", gpu_recipe="large.toml")
    held_out = (project / "corpus/embedded/histories-test.txt").read_text("utf-8")
    assert held_out.split() == [UNSEEN]
    meta = json.loads((project / "built package/meta.json").read_text("utf-8"))
    assert 0 < meta["performance"]["evahan"]["words"] <= 1
    assert all(source["license"] for source in meta["sources"])
    doc = spacy.util.load_model_from_path(project / "built package/models/lzh", meta=meta)(RAW)
    assert doc.text == RAW and doc.has_annotation("TAG")


@pytest.mark.spacy_transformers
def test_the_transformer_workflow_builds_a_package_that_loads_by_name(project, workflow, python):
    log = workflow("transformer", encoder="bert", transformer_recipe="transformer.toml")
    assert re.search(r"evahan: words \d+\.\d\d, words_with_tags", log)
    (wheel,) = project.glob("packages/*/dist/*.whl")
    python("-m", "pip", "install", "--no-deps", "--target", "site", wheel)
    (metadata,) = project.glob("site/*.dist-info/METADATA")
    assert "Requires-Dist: guji-pipelines[transformers]" in metadata.read_text("utf-8")
    shutil.rmtree(project / "bert")
    code = f"import spacy; assert spacy.load('lzh_transformer')({RAW!r}).has_annotation('TAG')"
    python("-c", code, cwd=project / "site")


def test_the_pretrain_workflow_trains_on_the_corpus_in_each_script(project, workflow):
    workflow("pretrain", encoder="bert", epochs=0.5, length=16)
    scripts = project / "corpus/scripts"
    assert OTHER in (scripts / "traditional.txt").read_text("utf-8")
    assert "穆王将征犬戎" in (scripts / "simplified.txt").read_text("utf-8")
    assert "傭耕" not in (scripts / "mixed.txt").read_text("utf-8")
    config = json.loads((project / "training/pretrained/config.json").read_text("utf-8"))
    assert config["guji_script"] == "mixed"


@pytest.mark.spacy_transformers
def test_encoders_are_compared_on_each_task_in_each_script(project, guji):
    options = "--assets", "my data", "--manifest", "sources.toml", "--recipe", "recipe.toml"
    guji("corpus", "prepare", "corpus", *options)
    write_model(project / "roberta", "roberta")
    command = "model", "compare", "bert", "roberta", "--corpus", "corpus", "--steps", "2"
    tables = guji(*command, "--recipe", "transformer.toml").stdout.decode()
    assert re.findall("## (.*)", tables) == ["Entities", "Words with tags", "Breaks", "Marks"]
    cells = [(s, e) for s in ("traditional", "simplified", "mixed") for e in ("bert", "roberta")]
    assert re.findall(r"\| (\w+) \| (\w+) \| [\d.]+ \|", tables) == cells * 4
    again = guji(*command, "--recipe", "transformer.toml")
    assert (again.stdout.decode(), again.stderr) == (tables, b"")


def test_the_converter_workflow_learns_from_its_corpus(project, workflow):
    workflow("converter", plugin="built package")
    converter = Converter(Chooser.load(project / "built package/conversion/chooser.npz"))
    assert list(converter.lines(["张良至咸阳"], "traditional")) == ["張良至咸陽"]


@pytest.mark.parametrize("stage", ["teacher", "bert"])
def test_an_interrupted_training_resumes_to_the_same_weights(project, guji, monkeypatch, stage):
    options = "--assets", "my data", "--manifest", "sources.toml", "--recipe", "recipe.toml"
    guji("corpus", "prepare", "corpus", *options)
    for module in (trainer, bert):
        monkeypatch.setattr(module, "STEPS_PER_CHECKPOINT", 2)

    def train(name, report=print):
        recipe, corpus = Recipe.load(project / "recipe.toml"), project / "corpus"
        if stage == "bert":
            bert.train_bert(recipe.bert, recipe.seed, corpus, project / name, report)
        else:
            trainer.train(recipe, stage, corpus, project / name, report=report)
        return trainer.load_checkpoint(project / name)["network"]

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("resumed.pt", report=interrupt)
    assert trainer.load_checkpoint(project / "resumed.pt")["step"] == 2
    torch.testing.assert_close(train("resumed.pt"), train("whole.pt"), rtol=0, atol=0)


def test_a_teacher_labels_each_character_of_a_text_longer_than_its_window(project):
    recipe = Recipe.load(project / "large.toml")
    view = View.of([read_units(text)[1] for text in PUNCTUATED * 30])
    vocabulary = Vocabulary.count(view.codes, view.first, characters=99, ngrams=0)
    # Untrained blocks add nothing, so each place's vector depends on that place alone.
    network = Network(Teacher(recipe.teacher, vocabulary), {"words": 8})
    torch.nn.init.normal_(network.heads["words"].weight)
    torch.save({"network": network.state_dict()}, project / "teacher.pt")
    teachers = Teachers(recipe, vocabulary, [project / "teacher.pt"], compiled=False)
    data = Dataset(view.codes, view.context, view.first)
    features, places = vocabulary.features(
        vocabulary.lookup(data.codes), data.context, data.first, 1
    )
    wanted = network.heads["words"](network(torch.from_numpy(features))[places]).softmax(1)
    found = teachers.chances(teachers.networks, ["words"], data)["words"]
    assert len(found) > 3 * recipe.teacher.window
    torch.testing.assert_close(found.float(), wanted, atol=0.01, rtol=0)


def test_changed_or_missing_assets_are_refused(project):
    with pytest.raises(ValueError, match="not the pinned version"):
        Sources(project / "my data").file("chisiec/dev.txt")
    with pytest.raises(ValueError, match="not the pinned version"):
        Sources(project / "my data").archive("chinesenotes/corpus")
    with pytest.raises(FileNotFoundError, match="spacy project assets"):
        Sources(project).file("chisiec/dev.txt")


def test_the_project_fetches_every_pinned_asset():
    pins = tomllib.loads(MANIFEST.read_text("utf-8"))
    assets = srsly.read_yaml(ROOT / "project.yml")["assets"]
    fetched = {asset["dest"].removeprefix("assets/").removesuffix(".tar.gz") for asset in assets}
    german = tomllib.loads(historic.MANIFEST.read_text("utf-8"))["files"]
    texts = [f"german-text/{name}" for name in ("wikipedia", "wiener-diarium", "reichsanzeiger")]
    archives = [pin.get("within", name) for name, pin in pins["archives"].items()]
    assert fetched == {*pins["files"], *archives, *german, *texts}
    assert all(re.search("/[0-9a-f]{40}", asset["url"]) for asset in assets)
