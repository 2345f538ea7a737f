"""`guji historic`, its OCR readers, and its workflow."""

import hashlib
import io
import json
import random
import tarfile
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from flair.embeddings import FlairEmbeddings
from flair.models import SequenceTagger
from german import LINES, columns
from tiny import write_model
from weasel.util import load_project_config

from guji_pipelines.formats.ocr import parse_page, read_page

ALTO = """<?xml version="1.0" encoding="ISO-8859-1"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page><PrintSpace>
<TextBlock><TextLine><String ID="a" CONTENT="Er"/><SP/><String CONTENT="fährt"/><SP/>
<String CONTENT="nach"/><String ID="d" CONTENT="Inns"/><HYP CONTENT="-"/></TextLine></TextBlock>
<TextBlock><TextLine><String ID="e" CONTENT="bruck."/></TextLine></TextBlock>
</PrintSpace></Page></Layout></alto>"""


def equiv(text, index=1):
    return f'<TextEquiv index="{index}"><Unicode>{escape(text)}</Unicode></TextEquiv>'


def page(body):
    space = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
    return f'<PcGts xmlns="{space}"><Page>{body}</Page></PcGts>'.encode()


PAGE = page(
    '<ReadingOrder><OrderedGroup><RegionRefIndexed index="10" regionRef="b"/>'
    '<RegionRefIndexed index="9" regionRef="a"/></OrderedGroup></ReadingOrder>'
    f'<TextRegion id="c">{equiv("Ende")}</TextRegion>'
    f'<TextRegion id="b"><TextLine><Word id="e">{equiv("bruck.")}</Word></TextLine></TextRegion>'
    f'<TextRegion id="a"><TextLine id="d">{equiv("falsch", 2)}{equiv("Er fährt nach Inns⸗")}'
    f"</TextLine>{equiv('noch einmal')}</TextRegion>"
)


@pytest.fixture
def historic(command):
    return lambda line, **options: command(f"historic {line}", **options)


def test_page_xml_is_read_in_its_order_and_once():
    assert parse_page(PAGE, "page").text == "Er fährt nach Inns⸗\nbruck.\n\nEnde\n\n"


def test_any_span_leads_back_to_its_source(tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        lines = ["".join(rng.choices("ab <&ſ-𠀀", k=rng.randrange(6))) + "x" for _ in range(5)]
        body = "".join(f"<TextLine>{equiv(line)}</TextLine>" for line in lines)
        (tmp_path / "a.xml").write_bytes(page(f"<TextRegion>{body}</TextRegion>"))
        (tmp_path / "a.txt").write_bytes(
            "\r\n".join(lines).encode(rng.choice(["utf-8-sig", "utf-16"]))
        )
        for found in map(read_page, tmp_path.iterdir()):
            start, end = sorted(rng.sample(range(len(found.text)), 2))
            parts = [lines[x["line"] - 1][x["start"] : x["end"]] for x in found.locate(start, end)]
            assert parts == list(filter(None, found.text[start:end].splitlines()))


def test_tag_needs_no_network_no_pickle_and_no_flair(tmp_path, python):
    (tmp_path / "a.xml").write_text(ALTO, "latin-1")
    (tmp_path / "b").write_bytes(PAGE)
    code = (
        "import sys; sys.addaudithook(lambda event, _: "
        "event in ('socket.connect', 'pickle.find_class') and sys.exit(event))\n"
        "import atexit; atexit.register(lambda: print('flair' in sys.modules))\n"
        "from guji_pipelines.cli import main; main()"
    )
    text = "Er fährt\r\nnach Inns-\r\nbruck."
    arguments = "historic", "tag", "a.xml", "b", "-"
    *lines, flair = python("-c", code, *arguments, stdin=text.encode()).stdout.splitlines()
    alto, paged, plain = found = list(map(json.loads, lines))
    assert flair == b"False"
    assert {(one["name"], one["label"]) for one in found} == {("Innsbruck", "LOC")}
    assert text[plain["start"] : plain["end"]] == plain["text"] == "Inns-\r\nbruck"
    last = {"line": 2, "id": "e", "start": 0, "end": 5}
    assert alto["parts"] == [{"line": 1, "id": "d", "start": 0, "end": 4}, last]
    assert paged["parts"] == [{"line": 1, "id": "d", "start": 14, "end": 19}, last]


def test_bad_input_is_named_and_nothing_is_written(historic):
    Path("secret").write_text("Berlin")
    entity = f'<!DOCTYPE alto [<!ENTITY a SYSTEM "{Path("secret").resolve().as_uri()}">]>'
    files = {
        "broken.xml": ("<alto>\n<a></alto>", "line 2"),
        "entity.xml": (entity + "<alto>&a;</alto>", "not well-formed"),
        "tei.xml": ("<TEI/>", "neither ALTO nor PAGE"),
    }
    for name, (content, message) in files.items():
        Path(name).write_text(content)
        assert message in historic(f"tag secret {name} -o out", fails=True)
    assert "also an input" in historic("tag secret -o secret", fails=True)
    assert "not a saved tagger" in historic("tag secret -m secret", fails=True)
    Path("none.tsv").write_text("Ja O\n")
    assert "no entities" in historic("train none.tsv -o out", fails=True)
    assert "OLD=NEW" in historic("train none.tsv --relabel PER -o out", fails=True)
    assert not Path("out").exists()


def test_train_evaluate_export_and_choose(historic, tmp_path):
    Path("train.tsv").write_text(columns(), "utf-8")
    Path("dev.tsv").write_text(columns(10, seed=1), "utf-8")
    historic("train train.tsv --dev dev.tsv --output a")
    assert json.loads(historic("evaluate a dev.tsv --json"))["f1"] > 0.9
    assert "already exists" in historic("train train.tsv --output a", fails=True)
    historic("train train.tsv --start a --relabel LOC=place --relabel PER=O --epochs 9 --output b")
    assert historic("evaluate b dev.tsv --relabel LOC=place").split()[-1] == "place"

    historic("export b b.pt")
    historic("export guji-de-backward lm.pt")
    assert "S-place" in SequenceTagger.load("b.pt").label_dictionary.get_items()
    assert not FlairEmbeddings("lm.pt").is_forward_lm
    Path("text.txt").write_text("\n".join(LINES[:99]), "utf-8")
    historic("lm text.txt --start lm.pt --batch 512 --output lm")
    ranked = json.loads(historic("perplexity text.txt --lm guji-de-backward --lm lm --json"))
    assert list(ranked) == ["lm", "guji-de-backward"]
    Path("a.xml").write_text(ALTO, "latin-1")
    Path("a.txt").write_text("Er fährt nach Innsbruck .", "utf-8")
    assert historic("perplexity a.xml") == historic("perplexity a.txt")

    write_model(tmp_path / "bert")
    historic("layers train.tsv --dev dev.tsv --transformer bert --epochs 1 --output layers")
    assert len(json.loads(Path("layers/layers.json").read_text())["dev_f1"]) == 2
    assert "<svg" in Path("layers/layers.svg").read_text("utf-8")


def write_assets(folder):
    rows = [line.split("\t") for line in columns(30).splitlines() if line]
    germeval = "".join(f"{n}\t{word}\t{tag}\tO\n" for n, (word, tag) in enumerate(rows, 1))
    files = {f"europeana/enp_DE.{name}.bio": columns(30) for name in ("onb", "lft")}
    files |= {f"germeval2014/NER-de-{split}.tsv": germeval for split in ("dev", "test")}
    for split in ("train", "dev", "test"):
        files[f"hipe2020/HIPE-2022-v2.1-hipe2020-{split}-de.tsv"] = (
            "TOKEN\tNE-COARSE-LIT\nWien\tB-loc\n"
        )
    manifest = "[files]\n"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
        manifest += f'"{name}" = "{hashlib.sha256(content.encode()).hexdigest()}"\n'
    text = "\n".join(LINES[:60])
    tei = "<TEI><text><div><p><w>Sam<pc>=</pc><lb/>stags</w>\n <w>nacher</w></p></div></text></TEI>"
    archives = {
        "wikipedia": ("k/data/splits/train/wiki/a.txt", text.encode()),
        "wiener-diarium": ("d/data/1703-11-19.xml", tei.encode()),
        "reichsanzeiger": ("r/GT-PAGE/a.xml", page(f"<TextRegion>{equiv(text)}</TextRegion>")),
    }
    (folder / "german-text").mkdir()
    for name, (path, content) in archives.items():
        with tarfile.open(folder / f"german-text/{name}.tar.gz", "w:gz") as archive:
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return manifest


def test_the_workflow(historic, tmp_path, monkeypatch):
    monkeypatch.setenv("GUJI_ASSETS", "assets")
    Path("manifest.toml").write_text(write_assets(tmp_path / "assets"))
    Path("project.yml").write_bytes((Path(__file__).parents[1] / "project.yml").read_bytes())
    write_model(tmp_path / "bert")
    small = {"german_manifest": "manifest.toml", "lm_hidden": 8, "tagger_epochs": 2}
    small |= {"ladder_hidden": 8, "ladder_seeds": 1, "ladder_encoder": "bert", "ladder_layer": 1}
    small |= {"german_encoder": "bert"}
    monkeypatch.setattr("guji_flair.tagger.trainer.default_epochs", lambda *_: 1)
    project = load_project_config(tmp_path, overrides={f"vars.{k}": v for k, v in small.items()})
    steps = {step["name"]: step for step in project["commands"]}
    for step in map(steps.get, project["workflows"]["historic"]):
        assert all(Path(path).exists() for path in step["deps"])
        for command in step["script"]:
            printed = historic(command.removeprefix("python -m guji_pipelines historic "))
        assert all(Path(path).exists() for path in step.get("outputs", ()))
    assert Path("corpus/historic/diarium.txt").read_text() == "Samstags nacher\n"
    assert len(printed.splitlines()) == 10
    assert printed == Path("training/historic/ladder/results.md").read_text("utf-8")
