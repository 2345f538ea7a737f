"""A user's dictionary."""

import json
from pathlib import Path

import pytest
import spacy
from openpyxl import Workbook

from guji_pipelines.dictionary.entries import read_entries

TEXT = "項籍者下相人也以人參三兩煮之初起時年二十四"
EXPECTED = ["下相", "人参", "初起", "天下"], [("ns", "LOC"), ("", "DRUG"), ("vn", ""), ("", "")]


def steered(path):
    nlp = spacy.load("guji_pipelines")
    nlp.add_pipe("guji_dictionary", first=True, config={"path": str(path)})
    return nlp


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", "# places\n下相 LOC\n\n人参\tDRUG\n初起 30 vn\n天下\n", "utf-8-sig"),
        ("a.txt", "下相/ns\r\n人参　DRUG\r\n 初起，vn\r\n天下 ", "utf-16"),
        ("a.txt", "1. 下相；NS\t在今宿遷\n2. 人参 DRUG\n3. 初起 vn VERB、天下 tianxia\n", "utf-8"),
        ("a.csv", "詞,詞性,類別\n下相,ns,\n人参,,DRUG\n初起,vn,\n天下,,\n", "utf-8"),
        ("a.csv", '"下相",地名\n人参,DRUG\n初起,vn\n天下,\n', "utf-8"),
        (
            "a.csv",
            "id;Label;Word;tag\n1;place;下相;\n2;DRUG;人参;\n3;;初起;vn\n4;;天下;\n",
            "utf-8",
        ),
    ],
)
def test_a_dictionary_as_people_write_it(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert read_entries(tmp_path / name) == EXPECTED


def test_it_steers_in_either_script_and_is_saved_with_the_pipeline(tmp_path, nlp):
    book = Workbook()
    for row in ["word", "tag", "label"], ["下相", "", "LOC"], ["人参", "", "DRUG"], ["初起", "vn"]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    steered(tmp_path / "a.xlsx").to_disk(tmp_path / "saved")
    (tmp_path / "a.xlsx").unlink()
    own = spacy.load(tmp_path / "saved")
    doc, *_ = own.pipe([TEXT, "", "下", "相"])
    assert {("下相", "LOC"), ("人參", "DRUG")} <= {(one.text, one.label_) for one in doc.ents}
    assert {("下相", "ns"), ("初起", "vn")} <= {(one.text, one.tag_) for one in doc}
    assert "初起" not in [token.text for token in nlp(TEXT)]
    assert [one.text for one in own(TEXT).ents] == [one.text for one in doc.ents]


def test_it_does_not_overrule_a_plain_reading(tmp_path, nlp):
    (tmp_path / "a.txt").write_text("王曰 PERSON\n也字\n", "utf-8")
    for text in "王曰：「善。」", "項籍者，下相人也，字羽。":
        assert [x.text for x in steered(tmp_path / "a.txt")(text)] == [x.text for x in nlp(text)]


def test_the_command(command):
    Path("a.txt").write_text(TEXT, "utf-8")
    Path("names.txt").write_text("下相 ns\n", "utf-8")
    entities = json.loads(command("annotate a.txt -d names.txt"))["entities"]
    assert ("下相", "LOC") in [(one["text"], one["label"]) for one in entities]
    Path("empty.txt").write_text("word\n")
    assert "no Chinese words" in command("annotate a.txt -d empty.txt", fails=True)
