"""`guji serve`: its API, its saved files, its page in a browser, and learning from corrections."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import spacy
from editions import FILES, MAIN
from playwright.sync_api import expect, sync_playwright

from guji_pipelines.corrections.work import Work
from guji_pipelines.task import Task
from guji_pipelines.web.app import create_app
from guji_pipelines.web.desk import EXPORTS, Desk

HOSTILE = '<img src=x onerror="window.hit=1">'


@pytest.fixture(scope="module")
def desk():
    return Desk(Path(), Task("guji_pipelines"))


@pytest.fixture
def client(desk, tmp_path):
    desk.folder = tmp_path
    return create_app(desk).test_client()


def add(client, content, name="a.txt"):
    return (
        "/api/works/"
        + client.post("/api/works", query_string={"name": name}, data=content).json["name"]
    )


@pytest.mark.parametrize("name", FILES)
def test_an_untouched_work_exports_as_the_command_writes(client, command, name):
    Path(name).write_bytes(FILES[name])
    work = add(client, FILES[name], name)
    assert client.get(f"{work}/export/punctuated").text == command(f"punctuate {name}")
    for format_ in "conllu", "evahan", "html":
        assert client.get(f"{work}/export/{format_}").text == command(
            f"annotate {name} -f {format_}"
        )
    ours = map(json.loads, client.get(f"{work}/export/jsonl").text.splitlines())
    theirs = map(json.loads, command(f"annotate {name}").replace(":1.0", ":0.999").splitlines())
    assert list(ours) == [{"file": name} | record for record in theirs]
    assert ("cb:mulu" in client.get(f"{work}/export/tei").text) == (name == "a.xml")


def test_any_edits_keep_the_work_sound_and_undo_takes_them_back(client):
    text = f"「{MAIN[:20]}𠀀葛\U000e0100 P.2005，{MAIN[20:]}」"
    work, rng = add(client, text), random.Random(0)
    first = client.get(work).json
    for _ in range(150):
        at = rng.randrange(-1, len(text) + 1)
        edit = {"section": 0, "kind": rng.choice(["mark", "boundary", "entity", "tag"]), "tag": "v"}
        edit |= {
            "offset": at,
            "start": at,
            "end": at + rng.randrange(4),
            "mark": rng.choice(["，", ""]),
        }
        edit |= {
            "present": rng.random() < 0.5,
            "label": rng.choice(["PERSON", "藥", ""]),
            "everywhere": at % 2,
        }
        reply = client.post(f"{work}/edits", json=edit)
        assert reply.status_code in (200, 400)
        (section,), record = (
            client.get(work).json["sections"],
            client.get(f"{work}/export/jsonl").data,
        )
        record = json.loads(record)
        assert record["text"] == text
        assert [[x["start"], x["end"], x["tag"]] for x in record["words"]] == [
            x[:3] for x in section["words"]
        ]
        assert [[x["start"], x["end"], x["label"]] for x in record["entities"]] == [
            x[:3] for x in section["entities"]
        ]
    assert all(client.get(f"{work}/export/{one}").status_code == 200 for one in EXPORTS)
    while client.post(f"{work}/undo").json["edits"]:
        pass
    assert client.get(work).json == first


def test_all_mentions_leaves_what_the_user_decided(client):
    work = add(client, "王翦將兵\n秦王翦其羽翼\n王翦破趙\n余曰\n其餘皆降")

    def label(section, start, end, **more):
        edit = {"kind": "entity", "section": section, "start": start, "end": end, "label": "X"}
        return [
            one["id"] for one in client.post(f"{work}/edits", json=edit | more).json["sections"]
        ]

    label(1, 0, 2, label="PERSON")
    assert (label(0, 0, 2, everywhere=True), label(3, 0, 1, everywhere=True)) == ([0, 2], [3])


def test_the_api_and_its_refusals(client, tmp_path):
    (record,) = client.post("/api/annotate", json={"text": MAIN}).json["paragraphs"]
    assert record["entities"][0]["text"] == "項籍"
    assert "項籍" in client.post("/api/translate", json={"text": MAIN}).json["translation"]
    for headers in (
        {"Origin": "http://example.org"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org"},
    ):
        assert client.post("/api/works", data=MAIN, headers=headers).status_code in (400, 403)
    assert not list(tmp_path.iterdir())
    assert [add(client, MAIN, "../a.txt") for _ in "ab"] == ["/api/works/a", "/api/works/a-2"]
    assert (
        "b.xml is not well-formed" in client.post("/api/works?name=b.xml", data="<a>").json["error"]
    )
    assert "no text" in client.post("/api/works", data="").json["error"]
    assert client.post("/api/works", data=b"a" * 30_000_001).status_code == 413
    assert client.post("/api/works/a/edits", data="[").status_code == 400
    assert client.get("/api/works/..%2Fa").status_code == 404
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-2.guji", "a.guji"]


def test_a_work_of_format_1_opens(nlp, tmp_path):
    shutil.copy(Path(__file__).with_name("stored") / "format-1.guji", tmp_path / "a.guji")
    work = Work(tmp_path / "a.guji")
    assert ("下相", "LOC") in [(one.text, one.label_) for one in work.gold(nlp.vocab)[0].ents]
    assert MAIN in [annotated[0].doc.text for annotated in work.annotated(nlp.vocab)]
    assert work.undo() and not work.edits()


def test_finetune_learns_a_new_label_from_corrections(client, command):
    herbs = "人參", "甘草", "黃連", "半夏"
    lines = [
        f"{a}以{herb}三兩煮之{b}"
        for a in ("王翦", "項梁", "醫者")
        for b in ("病愈", "不效")
        for herb in herbs
    ]
    work = add(client, "\n".join(lines))
    assert "no reviewed" in command("finetune a.guji -o model", fails=True)
    for section, line in enumerate(lines):
        edit = {"section": section, "kind": "entity", "start": 3, "end": 5, "label": "DRUG"}
        assert client.post(f"{work}/edits", json=edit).status_code == 200, line
        client.post(f"{work}/edits", json={"section": section, "kind": "review", "reviewed": True})
    assert "0.00 100.00    DRUG" in command("finetune a.guji -o model")
    doc = spacy.load("model")("張良以黃連三兩煮之")
    assert [(one.text, one.label_) for one in doc.ents] == [("張良", "PERSON"), ("黃連", "DRUG")]
    assert "calibration error" in command("evaluate a.guji --confidences -m model")


@contextmanager
def server(folder, port=0):
    line = [
        sys.executable,
        "-m",
        "guji_pipelines",
        "serve",
        folder,
        "--port",
        str(port),
        "--no-browser",
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page(tmp_path):
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        first = page.locator('[data-section="0"]')

        def letter(at):
            return first.locator(f'[data-at="{at}"]').first

        with server(tmp_path) as address:
            page.goto(address)
            page.fill("#pasted", f"𠀀{MAIN}\n{HOSTILE}\n至下相而還")
            page.click("#read")
            expect(first).to_contain_text("者，下相人也")
            letter(4).click()
            page.keyboard.press("Escape")
            letter(3).click()
            page.click('#editor [data-mark="："]')
            expect(first).to_contain_text("者：下相")
            page.keyboard.press("Control+z")
            expect(first).to_contain_text("者，下相")
            for key in "ArrowRight", "Shift+ArrowRight":
                page.keyboard.press(key)
            page.check("#everywhere")
            page.click('#editor [data-label="LOC"]')
            name = page.locator("#names button", has_text="下相")
            expect(name).to_have_text("下相2")
            name.click()
            expect(page.locator('[data-section="2"] .chosen')).to_have_text(["下", "相"])
            for option in "#words", "#translation", "#vertical":
                page.check(option)
            expect(first.locator('.word[data-tag="ns"]', has_text="下相")).to_be_visible()
            page.keyboard.press("n")
            expect(page.locator(".chosen.doubt").first).to_be_visible()
            expect(page.locator(".modern").first).to_contain_text("下相")
            page.click("#language")
            expect(page.locator("#undo")).to_have_text("復原")
            with page.expect_download() as download:
                page.select_option("#export", "csv")
            assert "下相,LOC" in download.value.path().read_text("utf-8")
            assert not page.locator("img").count() and HOSTILE in page.text_content("#text")
        page.click("#undo")
        expect(page.locator("#status")).to_contain_text("未儲存")
        with server(tmp_path, address.rstrip("/").rpartition(":")[2]):
            page.reload()
            expect(letter(4)).to_have_attribute("data-label", "LOC")
            page.click("#undo")
            expect(page.locator("#undo")).to_be_disabled()
    assert not errors
