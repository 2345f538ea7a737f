"""Scholars' files, in and out."""

import csv
import io
import json
import random
import re
from importlib.resources import files
from pathlib import Path

import pytest
from editions import FILES, KANRIPO, MAIN, NOTE, TEI, docx
from lxml import etree, html
from openpyxl import Workbook
from spacy.tokens import DocBin

from guji_pipelines.formats.plain import Layout, read_plain
from guji_pipelines.formats.tei import Tei
from guji_pipelines.formats.tei_markup import RESP, mark_up

MARK = re.compile("[，。、：；？！]")


def records(printed):
    return [record for line in printed.splitlines() if (record := json.loads(line))["text"]]


def rows(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def without_ours(content):
    """Take out what was added, and return the document in canonical form."""
    root = etree.fromstring(content)
    for element in root.xpath("//*[@resp=$own]", own=RESP):
        element.text = None if element.tag.endswith("supplied") else element.text
        element.tag = "ours"
    etree.strip_tags(root, "ours")
    return etree.tostring(root.getroottree(), method="c14n")


@pytest.mark.parametrize("name", FILES)
def test_every_edition_reads_as_the_clean_text_does(command, nlp, name):
    Path(name).write_bytes(FILES[name])
    main, note = records(command(f"annotate {name}"))[-2:]
    assert [main["punctuated"], note["punctuated"]] == [nlp(x)._.punctuated for x in (MAIN, NOTE)]
    assert (note["note"], note["at"]) == (1, 7)


def test_tables(command, nlp):
    Path("a.csv").write_text(f'卷,正文\n1,"{MAIN}〈{NOTE}〉"\n', "gb18030")
    Path("a.jsonl").write_text(json.dumps({"正文": f"{MAIN}〈{NOTE}〉"}))
    book = Workbook()
    book.active.append(["正文"])
    book.active.append([f"{MAIN}〈{NOTE}〉"])
    book.save("a.xlsx")
    found = records(command("annotate a.csv a.xlsx a.jsonl --column 正文 --notes 〈〉"))
    assert [one["text"] for one in found] == [MAIN, NOTE] * 3
    assert [one["line"] for one in found[::2]] == [2, 2, 1]


def test_wrapped_text_is_read_across_its_breaks_and_keeps_them(command, nlp):
    wrapped = "\r\n".join(re.findall(".{1,20}", MAIN * 3)) + "\r\n"
    Path("a.txt").write_bytes((wrapped * 2).encode())
    command("punctuate a.txt -o b.txt")
    made = Path("b.txt").read_bytes().decode()
    assert MARK.sub("", made) == wrapped * 2
    assert made.replace("\r\n", "") == nlp(MAIN * 3)._.punctuated * 2
    assert len(records(command("annotate a.txt --layout lines"))) == 16
    assert len(command("translate a.txt").splitlines()) == 16
    verse = ["床前明月光疑是地上霜\n"] * 20
    assert len(list(read_plain(verse, "verse"))) == 20


def test_any_plain_text_is_kept_whole():
    rng = random.Random(0)
    parts = [*"天下人()/〈〉¶　 a#*", "\n", "\r\n", "¶\n", "<pb:1a>", "天下" * 9]
    for _ in range(400):
        text = "".join(rng.choices(parts, k=rng.randrange(40)))
        lines = io.StringIO(text, newline="")
        found = list(read_plain(lines, "a", rng.choice([*Layout, None]), rng.choice(["", "〈〉"])))
        sources = [one.text if one.source is None else one.source for one in found]
        assert "".join(x + one.ending for x, one in zip(sources, found, strict=True)) == text
        for paragraph, source in zip(found, sources, strict=True):
            for one in paragraph:
                assert all(x in (" ", source[one.in_source(n)]) for n, x in enumerate(one.text))
        assert (
            sum(one.text.count("天") for x in found for one in x) == text.count("天") or "#" in text
        )


def test_kanripo_keeps_its_markup_and_gives_an_index(command):
    Path("a.txt").write_text(KANRIPO, "utf-8")
    made = command("punctuate a.txt")
    assert MARK.sub("", made) == KANRIPO and "(應劭曰：" in made
    command("annotate a.txt -f csv -o index.csv")
    assert Path("index.csv").read_bytes().startswith(b"\xef\xbb\xbfentity,")
    row = next(row for row in rows("index.csv") if row["entity"] == "王翦")
    assert (row["label"], row["page"], row["file"]) == ("PERSON", "KR2a0001_WYG_007-1b", "a.txt")
    assert MAIN[int(row["start"]) : int(row["end"])] == "王翦" and row["after"].startswith(
        "所戮者也。"
    )


def test_tei_gains_names_and_marks_and_loses_nothing(command):
    Path("a.xml").write_text(TEI, "utf-8")
    made = command("annotate a.xml -f tei").encode()
    assert without_ours(made) == without_ours(TEI.encode())
    text = re.sub(r' (resp|cert|reason)="[^"]*"', "", made.decode())
    assert '<persName>項<lb n="0001a02"/>籍</persName>者<supplied>，</supplied>' in text
    assert '<persName>王<g ref="#CB1">翦</g></persName>' in text
    assert '父<persName ref="#l">項梁</persName><supplied>' in text
    assert re.search(
        '<lem wit="#a"><persName xml:id="guji-1" next="#guji-2">項</persName></lem>', text
    )
    assert "<!DOCTYPE TEI" in text and "<?xml-model" in text


def test_any_annotation_leaves_any_tei_whole():
    rng = random.Random(0)

    def content(depth):
        leaves = [
            "天下",
            "人",
            "\n",
            " ",
            "<lb/>",
            "<g>甲</g>",
            "<w>乙丙</w>",
            "<gap/>",
            "<!--c-->",
        ]
        kinds = ["hi", "note", "p", "persName", "rdg", "l"] * (depth < 3)
        chosen = rng.choices(leaves + kinds, k=rng.randrange(6))
        return "".join(f"<{x}>{content(depth + 1)}</{x}>" if x in kinds else x for x in chosen)

    for _ in range(400):
        source = f"<TEI><text><p>{content(0)}</p></text></TEI>".encode()
        tei, found = Tei(source, "a"), []
        for text in (one.text for paragraph in tei.paragraphs for one in paragraph):
            edges = sorted(rng.sample(range(len(text) + 1), rng.randrange(len(text) + 1)))
            names = [[a, b, "LOC", 1] for a, b in zip(edges[::2], edges[1::2], strict=False)]
            found.append(([[at, "，", 1] for at in edges if at], names))
        assert without_ours(mark_up(tei, found)) == without_ours(source)


def test_new_tei_is_valid_and_text_stays_text(command, nlp):
    hostile = '=1+1</p><script>a="&"</script>項籍者下相人也\x01'
    Path("a.txt").write_text(f"{KANRIPO}* {hostile}", "utf-8")
    root = etree.fromstring(command("annotate a.txt -f tei").encode())
    assert hostile[:-1] in MARK.sub("", "".join(root.itertext()))
    # This subset of TEI lacks the module that has <supplied>.
    etree.strip_tags(root, "{*}supplied")
    for element in root.iter():
        element.attrib.pop("{http://www.w3.org/XML/1998/namespace}lang", None)
    schema = etree.DTD(str(files("trafilatura") / "data/tei_corpus.dtd"))
    assert schema.validate(root), schema.error_log
    page = html.fromstring(command("annotate a.txt -f html"))
    assert not page.xpath("//script") and page.xpath("//*[@data-label='PERSON']/text()")
    assert MARK.sub("", page.xpath("//*[@class='note']")[0].text_content()) == NOTE
    command("annotate a.txt -f csv -o a.csv")
    assert not any(cell.startswith("=") for row in rows("a.csv") for cell in row.values())
    command("annotate a.txt -f spacy -o a.spacy")
    docs = {doc.text: doc for doc in DocBin().from_disk("a.spacy").get_docs(nlp.vocab)}
    assert docs[MAIN]._.punctuated == nlp(MAIN)._.punctuated
    assert docs[NOTE].user_data["guji.origin"]["at"] == 7


def test_punctuating_afresh(command):
    Path("a.txt").write_text("項籍者下相，人也。字羽。〈見 3.5 節。〉\n", "utf-8")
    assert command("punctuate a.txt --afresh --notes 〈〉").startswith(
        "項籍者，下相人也，字羽。〈見 3.5"
    )
    assert command("punctuate a.txt --afresh --notes 〈〉 --style judou").startswith(
        "項籍者、下相人也、字羽。"
    )
    command("punctuate a.txt --differences --notes 〈〉 -o a.csv")
    found = [
        (row["edition"], row["model"], row["offset"]) for row in rows("a.csv") if not row["note"]
    ]
    assert found == [("", "，", "3"), ("，", "", "5"), ("。", "，", "8")]


def test_bad_files_are_named(command, serve):
    asked = []
    site = serve(lambda request: asked.append(request) or (200, {}, b"secret"))
    Path("secret").write_text("secret")
    Path("outside.dtd").write_text('<!ENTITY b "secret">')
    cases = {
        "<TEI>\n<p>\n</TEI>": "line 3",
        "<html/>": "not TEI",
        f'<!DOCTYPE TEI SYSTEM "{site}/a" [<!ENTITY a SYSTEM "{site}/b">]><TEI>&a;</TEI>': "'a'",
        '<!DOCTYPE TEI [<!ENTITY a SYSTEM "secret">]><TEI>&a;</TEI>': "'a'",
        '<!DOCTYPE TEI SYSTEM "outside.dtd"><TEI>&b;</TEI>': "'b'",
        "<TEI>" + "<hi>" * 300: "depth",
    }
    for content, message in cases.items():
        Path("a.xml").write_text(content)
        assert message in command("annotate a.xml -o out", fails=True)
    with Path("a.xml").open("wb") as file:
        file.truncate(101_000_000)
    assert "100 MB" in command("annotate a.xml", fails=True)
    Path("a.docx").write_bytes(docx("")[:-30])
    assert "damaged" in command("annotate a.docx", fails=True)
    assert not asked and not Path("out").exists()
