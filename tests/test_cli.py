"""The `guji` command."""

import json
import random
import signal
import subprocess
import sys
import time

import conllu
import pytest
from samples import BIO_TEXT, EVAHAN, PUNCTUATED, RAW, messy_texts

from guji_pipelines.corpora.gold import read_gold
from guji_pipelines.formats import writers
from guji_pipelines.formats.annotated import Passage
from guji_pipelines.formats.paragraphs import Paragraph
from guji_pipelines.formats.text import read_lines

TEXT = f"{RAW}\n\n{PUNCTUATED[1]}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"])
@pytest.mark.parametrize("text", [RAW, TEXT.replace("\n", "\r\n"), TEXT * 3000], ids=len)
def test_encodings_read_alike(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert "".join(read_lines(tmp_path / "a")) == text


def test_big5_from_windows(tmp_path):
    (tmp_path / "a").write_bytes(f"{TEXT}《漢書‧藝文志》～".encode("cp950"))
    assert "".join(read_lines(tmp_path / "a")) == f"{TEXT}《漢書‧藝文志》～"
    (tmp_path / "a").write_bytes(TEXT.encode("cp950") * 50 + b"\x81\x40")
    with pytest.raises(ValueError, match="--encoding"):
        list(read_lines(tmp_path / "a"))


@pytest.mark.parametrize(
    ("gold", "cause"),
    [
        ("卷一\n" + EVAHAN[0], "line 1: '卷一' is not word/tag"),
        ("-DOCSTART- -X- O O\n" + BIO_TEXT, "line 1: .* is not a character and a label"),
        ("項,B-PER\n籍,E-PER", "line 1: .* is not a character and a label"),
        ('{"line": 1, "text": "天，地。"}', "name its --format"),
        (RAW, "nothing to score"),
    ],
)
def test_gold_in_no_format_is_refused(nlp, gold, cause):
    with pytest.raises(ValueError, match=cause):
        read_gold(nlp.vocab, gold.splitlines())


def test_a_line_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a").write_text("天地\r\n天地人\n", "utf-8")
    with pytest.raises(ValueError, match="line 2: longer than 2"):
        list(read_lines(tmp_path / "a", longest=2))


def test_punctuate_keeps_lines_and_their_endings(guji, nlp):
    text = f"{RAW}\r\n\r\n \0{RAW}"
    assert guji("punctuate", stdin=text.encode()).stdout.decode() == nlp(text)._.punctuated


def test_the_encoding_can_be_named(guji):
    output = guji("punctuate", "--encoding", "shift_jis", stdin=RAW.encode("shift_jis")).stdout
    assert output.decode().startswith("項籍者，")


def test_jsonl_says_what_the_doc_says(nlp):
    for text in [RAW, RAW * 200, *messy_texts(300)]:
        doc = nlp(text)
        (line,) = writers.jsonl(Passage(doc, Paragraph(text))).decode().splitlines()
        record = json.loads(line)
        assert (record["text"], record["punctuated"]) == (text, doc._.punctuated)
        assert [tuple(word.values()) for word in record["words"]] == [
            (
                t.text,
                t.idx,
                t.idx + len(t),
                t.tag_,
                t.pos_,
                *(pytest.approx(c, abs=1e-3) for c in (t._.confidence, t._.tag_confidence)),
            )
            for t in doc
            if not t.is_space
        ]
        assert [e["text"] for e in record["entities"]] == [e.text for e in doc.ents]
        if text.strip():
            assert [text[a:b] for a, b in record["sentences"]] == [
                s.text_with_ws for s in doc.sents
            ]


def test_conllu_keeps_the_text(nlp):
    def spaces(escaped):
        return escaped.replace(r"\s", " ").encode().decode("unicode_escape")

    for text in filter(str.strip, [RAW, *messy_texts(300)]):
        text = text.replace("\n", "").replace("\r", "")
        sentences = conllu.parse(writers.conllu(Passage(nlp(text), Paragraph(text))).decode())
        rebuilt = ""
        for word in (word for sentence in sentences for word in sentence):
            misc = word["misc"]
            after = misc.get("SpacesAfter", "" if "SpaceAfter" in misc else " ")
            rebuilt += spaces(misc.get("SpacesBefore", "")) + word["form"] + spaces(after)
        assert rebuilt == text


def test_several_files(guji, tmp_path):
    (tmp_path / "a.txt").write_text(RAW, "utf-16")
    (tmp_path / "b.txt").write_text(TEXT, "gb18030")
    guji("annotate", "a.txt", "b.txt", "-o", "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    places = [(record["file"], record["line"]) for record in records]
    assert places == [("a.txt", 1), ("b.txt", 1), ("b.txt", 2), ("b.txt", 3)]


def test_workers_change_nothing(guji):
    text = "".join(f"{RAW[n % 9 :]}{n}\n" for n in range(8000)).encode()
    one, three = (guji("annotate", "-f", "evahan", "-j", n, stdin=text).stdout for n in "13")
    assert one == three
    assert one.decode().splitlines()[-1].endswith("7999/m")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (random.Random(0).randbytes(5000), "is not text"),
        (TEXT.encode() * 3000 + b"\xff", "not valid utf-8"),
    ],
    ids=["missing", "binary", "damaged"],
)
def test_a_bad_file_gets_one_line_and_leaves_the_output_alone(guji, tmp_path, content, cause):
    if content:
        (tmp_path / "in.txt").write_bytes(content)
    (tmp_path / "out").write_text("earlier")
    result = guji("annotate", "in.txt", "-o", "out", check=False)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1 and "in.txt" in line and cause in line
    assert (tmp_path / "out").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} <= {"in.txt", "out"}


def test_an_input_is_never_overwritten(guji, tmp_path):
    (tmp_path / "a").write_text(RAW, "utf-8")
    assert b"also an input" in guji("annotate", "a", "-o", "./a", check=False).stderr
    assert (tmp_path / "a").read_text("utf-8") == RAW


def test_a_terminated_run_leaves_no_file(tmp_path):
    command = [sys.executable, "-m", "guji_pipelines", "annotate", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.05)
        process.stdin.write(TEXT.encode() * 3000)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("gold", "measures"),
    [
        ("\r\n".join(EVAHAN), {"words", "words_with_tags", "entities"}),
        (BIO_TEXT, {"entities"}),
        ("\n".join(PUNCTUATED), {"sentences", "breaks", "marks"}),
    ],
    ids=["evahan", "bio", "punctuated"],
)
def test_evaluate_scores_what_the_gold_has(guji, gold, measures):
    report = json.loads(guji("evaluate", "--json", stdin=gold.encode("utf-8-sig")).stdout)
    assert {measure for measure in report if ":" not in measure} == measures
    assert min(report[measure]["f"] for measure in measures) > 0.5
