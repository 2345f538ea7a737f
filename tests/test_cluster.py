"""`guji cluster` and `guji compare`."""

import csv
import io
import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from openpyxl import Workbook
from safetensors.torch import save
from tiny import PIECES, write_model
from weasel.util import load_project_config

from guji_pipelines.clustering.encoders import HubEncoder
from guji_pipelines.clustering.pooling import Pooling
from guji_pipelines.collecting.browser import chromium
from guji_pipelines.formats.tables import read_table, write_csv

TOPICS = {
    "food": "Käse Brötchen Gemüse Suppe Küche",
    "rail": "Züge Gleis Bahnhof Schaffner Fahrplan",
    "law": "Gericht Urteil Kläger Anwalt Gesetz",
}
HOSTILE = '=1+1 </script><img src=x onerror="window.hit=1"> die Suppe und der Käse'
QUICK = "--encoder tfidf --restarts 5"


def write_documents(count=24):
    rng = random.Random(0)
    rows = [["Text", "area"]]
    for area in list(TOPICS) * (count // 3):
        rows.append([" und die ".join(rng.sample(TOPICS[area].split(), 4)), area])
    rows[3:3] = [["", ""], [HOSTILE, "food"]]
    with Path("in.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return rows


def read(folder):
    with Path(folder, "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file)), json.loads(Path(folder, "summary.json").read_bytes())["runs"]


def test_any_table_comes_back_as_it_was(tmp_path):
    rng = random.Random(0)
    for _ in range(60):
        rows = [["a" + "".join(rng.choices('aü書,;\t"\n ', k=8)) for _ in "ab"] for _ in range(4)]
        header, title = ["id", "text"], [["Survey"], []] * rng.randrange(2)
        csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t")).writerows(
            [*title, header, *rows]
        )
        (tmp_path / "a.csv").write_bytes(
            text.getvalue().encode(rng.choice(["utf-8-sig", "utf-16"]))
        )
        lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
        (tmp_path / "a.jsonl").write_text("\n".join(lines))
        book = Workbook()
        sheet = book.create_sheet()
        for row in [*title, header, *rows]:
            sheet.append(row)
        book.save(tmp_path / "a.xlsx")
        assert all(read_table(path, "Text").rows == rows for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Text,,\nid,Text,area\n1,a,b\n", ["a"]),
        ('id\ttext\n1\t"Open\n2\t12"\n', ['"Open', '12"']),
        ("text\nWir glauben, dass\n", ["Wir glauben, dass"]),
        ("text\n" + "plain " * 40_000 + "\nKäse", ["plain " * 40_000, "Käse"]),
    ],
    ids=["title", "bare", "one column", "late umlaut"],
)
def test_tables_as_people_save_them(tmp_path, content, texts):
    (tmp_path / "a.csv").write_text(content, "utf-8")
    assert read_table(tmp_path / "a.csv", "text").column("text") == texts


def test_a_spreadsheet_gets_no_formula():
    write_csv(file := io.BytesIO(), [["=A1", " @x", "-a", "-1.5", "+2", "a=b;=c"]])
    assert file.getvalue().decode() == "\ufeff'=A1,' @x,'-a,-1.5,+2,a=b;'=c\r\n"


def test_cluster_keeps_every_row_and_finds_the_topics(command):
    rows = write_documents()
    for folder in "ab":
        command(f"cluster in.csv {QUICK} --label-column area -o {folder}")
    (header, *written), (run,) = read("a")
    assert header == ["Text", "area", "cluster"]
    assert [[row[0].removeprefix("'"), row[1]] for row in written] == rows[1:]
    assert written[2][2] == "" and written[3][0] == "'" + HOSTILE
    assert (len(run["clusters"]), run["nmi"]) == (3, 1)
    assert set(run["clusters"][0]["keywords"][:5]) == set(TOPICS["food"].lower().split())
    assert Path("a/report.html").read_bytes() == Path("b/report.html").read_bytes()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_shows_text_as_text(command):
    write_documents()
    command(f"cluster in.csv {QUICK} -k 3 -o out")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(Path("out/report.html").resolve().as_uri())
        assert (page.locator(".map circle").count(), page.locator(".card").count()) == (25, 3)
        page.locator(".map circle").nth(2).dispatch_event("pointerenter")
        assert page.locator(".picked p").text_content() == HOSTILE
        assert not page.locator("img").count()


def test_a_folder_of_classical_chinese(command):
    texts = {
        "war": ["秦王使王翦將兵擊楚大破之", "项羽引兵击秦军大破之", "韓信將兵擊趙大破趙軍"],
        "rites": ["孔子曰君子學道則愛人", "孔子曰君子务本本立而道生", "孟子曰君子以仁存心"],
    }
    for name, lines in texts.items():
        Path("in", name).mkdir(parents=True)
        for number, line in enumerate(lines):
            Path("in", name, f"{number}.txt").write_text(line * 9, "utf-8")
    Path("in/bad.pdf").write_bytes(b"no")
    command("cluster in -k 2 --label-column folder --restarts 5 -o out")
    rows, (run,) = read("out")
    assert (run["encoder"], run["nmi"], rows[1]) == ("guji", 1, ["bad.pdf", ".", ""])
    assert "君子" in {cluster["keywords"][0] for cluster in run["clusters"]}


def test_bad_input_is_named(command):
    cases = {
        "a,b\n1,text\n": "no column 'text'. Its columns are 'a', 'b'",
        "text,b\none,2\n,3\n": "as many documents with text, and in.csv has 1",
        "text\nsame words\nsame words\nsame words\n": "different documents, not 1",
        'text,b\n"open,2\nmore,3\n': "line 2: a quotation mark",
        "text,b\none, two,2\n": "row 2: more cells",
    }
    for content, message in cases.items():
        Path("in.csv").write_text(content)
        assert message in command(f"cluster in.csv {QUICK} -k 3 -o out", fails=True)
    assert not Path("out").exists()


def test_a_long_document_is_read_to_its_end(tmp_path):
    encoder = HubEncoder(str(write_model(tmp_path / "bert")))
    encoder.pooling.layer = -1
    first, second, both, short = encoder(["三" * 112, "月" * 112, "三" * 112 + "月" * 112, "三"])
    assert both == pytest.approx((first + second) / 2, abs=0.01)
    ids = torch.tensor([[PIECES.index(piece) for piece in ("[CLS]", "三", "[SEP]")]])
    states = encoder.model(ids, output_hidden_states=True).hidden_states
    assert short == pytest.approx(states[-1][0].mean(0).detach().numpy(), abs=0.02)
    assert HubEncoder(str(tmp_path / "bert")).pooling.layer == -2
    (tmp_path / "bert/1_Pooling").mkdir()
    (tmp_path / "bert/1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    pooled = HubEncoder(str(tmp_path / "bert"))(["三"])[0]
    assert np.allclose(pooled, states[-1][0, 0].detach(), atol=0.02)


def test_a_sentence_encoder_pools_as_it_was_trained_to():
    states, mask = torch.tensor([[[1.0], [4], [2], [9]]]), torch.tensor([[True] * 3 + [False]])
    for mode, expected in {"max_tokens": 4, "lasttoken": 2, "cls_token": 1}.items():
        files = {"1_Pooling/config.json": json.dumps({f"pooling_mode_{mode}": True}).encode()}
        assert Pooling(files)([states], mask).item() == expected
    dense = {"in_features": 1, "out_features": 1, "bias": False, "activation_function": "nn.Tanh"}
    files["2_Dense/config.json"] = json.dumps(dense).encode()
    files["2_Dense/model.safetensors"] = save({"linear.weight": torch.tensor([[-2.0]])})
    assert Pooling(files)([states], mask).item() == pytest.approx(np.tanh(-2))


def test_a_language_model_checks_the_clusters(command, serve, monkeypatch):
    def reply(content, **more):
        return (
            200,
            {},
            json.dumps({"choices": [{"message": {"content": content, **more}}]}).encode(),
        )

    def answer(request):
        requests.append(request)
        prompt = json.loads(request.body)["messages"][0]["content"]
        if len(prompt) > 480:
            return 400, {}, b'{"error": {"code": "context_length_exceeded"}}'
        text = prompt.partition("Topics:")[0]
        area = max(TOPICS, key=lambda name: sum(word in text for word in TOPICS[name].split()))
        if "Topics:" not in prompt:
            chunks = ({"choices": [{"delta": {"content": x}}]} for x in f'"{area}"')
            events = "".join(f"data: {json.dumps(x)}\n\n" for x in chunks) + "data: [DONE]"
            return 200, {"Content-Type": "text/event-stream"}, events.encode()
        return troubles.pop() if troubles else reply(re.search(rf"\d\. {area}", prompt)[0])

    troubles = [(429, {"Retry-After": "7"}, b""), (503, {}, b""), (200, {}, b"<html>")]
    troubles += [reply(None, refusal="No"), reply("1 or 2"), (400, {}, b"content_filter")]
    requests, waits = [], []
    monkeypatch.setattr("guji_pipelines.clustering.chat.time.sleep", waits.append)
    monkeypatch.setenv("GUJI_API_KEY", "key")
    write_documents(36)
    site = serve(answer)
    line = f"compare in.csv {QUICK} -k 3 --judge gpt --endpoint {site}/deployments/a?api-version=1"
    assert "model_f1" in command(f"{line} -o a")
    (run,) = read("a")[1]
    assert {cluster["name"] for cluster in run["clusters"]} == set(TOPICS)
    assert (run["model_accuracy"], run["model_f1"], waits) == (1, 1, [1, 7])
    expected = {"scored": 33, "rate_limits": 1, "server_errors": 1, "refusals": 2, "malformed": 2}
    assert run["model_answers"].items() >= (expected | {"shortened": 3}).items()
    assert requests[0].path == "/deployments/a/chat/completions?api-version=1"
    assert requests[0].headers["api-key"] == "key"
    assert "model-labelled" in Path("a/summary.json").read_text("utf-8")

    command(f"{line} -o b")
    assert read("b")[1][0]["model_answers"]["cached"] > 35
    assert b"Suppe" not in Path("guji-answers.sqlite").read_bytes()
    denied = serve(lambda request: (401, {}, b"bad key"))
    assert "401" in command(
        f"compare in.csv {QUICK} --judge a --endpoint {denied} -o c", fails=True
    )


def test_compare_with_local_models(command, tmp_path, capfd):
    write_documents(9)
    assert "only Classical" in command(f"compare in.csv {QUICK} --encoder guji -o a", fails=True)
    assert "Reading" not in capfd.readouterr().err
    write_model(tmp_path / "bert")
    write_model(tmp_path / "gpt", "gpt2", max_position_embeddings=512)
    line = "compare in.csv --encoder word2vec --encoder bert --preset study -k 2 --restarts 2"
    command(f"{line} --judge gpt --judged 2 -o out")
    rows, runs = read("out")
    assert rows[0][2:] == ["cluster word2vec", "cluster bert"]
    assert all(run["model_answers"]["malformed"] >= 2 and "model_f1" not in run for run in runs)


def test_the_workflow(command, tmp_path):
    write_documents(9)
    Path("seed").mkdir()
    Path("seed/a.txt").write_text("三月不见之也张良至咸阳\n\n" * 9 + "韩信至咸阳\n\n" * 9, "utf-8")
    shutil.copy(Path(__file__).parents[1] / "project.yml", tmp_path)
    small = {"seed": "seed", "documents": "in.csv", "base": str(write_model(tmp_path / "bert"))}
    small |= {"clusters": 2, "short_length": 8, "short_epochs": 1, "long_length": 16}
    project = load_project_config(tmp_path, overrides={f"vars.{k}": v for k, v in small.items()})
    steps = {step["name"]: step for step in project["commands"]}
    for step in map(steps.get, project["workflows"]["cluster"]):
        line = step["script"][0].removeprefix("python -m guji_pipelines ")
        command(f"{line} {QUICK}" if step["name"] == "group" else line)
        assert all(Path(path).exists() for path in step.get("outputs", ()))
    assert json.loads(Path("training/domain/adapted/pretraining.json").read_bytes())["length"] == 16
    assert len(read("training/domain/comparison")[1]) == 3
