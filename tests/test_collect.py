"""`guji collect`, against a local server."""

import csv
import io
import json
import shutil
import ssl
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
import trustme
from reportlab.pdfgen.canvas import Canvas

from guji_pipelines.cleaning import clean, clean_for_grouping
from guji_pipelines.collecting.corpus import rejoin
from guji_pipelines.collecting.fetch import Fetcher, Limits, is_public
from guji_pipelines.language import stop_words

STORY = "We'll say that th is is the story of the Hôtel, and it isn't a short one to tell. " * 4
HTML = {"Content-Type": "text/html"}
LOCAL = "--allow-host 127.0.0.1 --delay 0"


def article(text):
    menu = '<meta charset="utf-8"><nav><a href="/">Menu</a></nav>'
    return f"<html><body>{menu}<article><p>{text}</p></article></body></html>".encode()


def pdf(text="", links=(), **options):
    canvas = Canvas(file := io.BytesIO(), **options)
    canvas.drawString(50, 700, text)
    for link in links:
        canvas.linkURL(link, (0, 0, 9, 9))
    canvas.save()
    return file.getvalue()


def outcomes(site=""):
    with Path("out/sources.csv").open(encoding="utf-8-sig") as file:
        return {row[0].removeprefix(site): " ".join(row[1:]) for row in csv.reader(file)}


def test_cleaning():
    text = "We’ll go: it can't be 42 m_s, see https://a.eu/x Buͤrger  天下"
    assert clean(text) == "we will go it can not be 42 m s see buͤrger 天下"
    assert clean("見https://a.org/b，子曰") == "見 子曰"
    assert clean_for_grouping(text) == "we will go it can not be see buͤrger 天下"


def test_only_split_words_are_joined():
    text = "Th is tour ism is a long way, so me and it's elf on e-commerce may be per cent"
    counts = Counter(text.lower().split()) + Counter(tourism=9, along=2, some=50, maybe=50)
    mended = text.replace("Th is tour ism", "This tourism")
    assert rejoin(text, counts, stop_words("en")) == mended


def test_which_addresses_are_public():
    private = "10.0.0.1 127.0.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fc00::1"
    assert not any(map(is_public, [*private.split(), "::ffff:10.0.0.1", "64:ff9b::7f00:1"]))
    assert is_public("1.2.3.4") and is_public("2a00::1")


def test_collect_from_a_seed_pdf_and_resume(command, serve):
    def drip():
        for _ in range(30):
            yield b"<p>a</p>"
            time.sleep(0.05)

    def answer(request):
        asked.append(request.path)
        return pages.get(request.path, (404, {}, b""))

    asked, site = [], serve(answer)
    Path("secret.txt").write_text("hidden")
    secret = Path("secret.txt").resolve().as_uri()
    pages = {
        "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /*closed"),
        "/page": (200, HTML, article(STORY)),
        "/copy": (302, {"Location": "/page"}, b""),
        "/report": (200, {}, pdf("A report on the state of tourism")),
        "/locked": (200, {}, pdf("Text", encrypt="password")),
        "/scan": (200, {}, pdf()),
        "/large": (200, HTML, b"a" * 200_000),
        "/slow": (200, HTML, drip()),
        "/image": (200, {"Content-Type": "image/png"}, b"png"),
        "/to-forbidden": (302, {"Location": "/is/closed"}, b""),
        "/to-private": (302, {"Location": site.replace("127.0.0.1", "localhost") + "/inner"}, b""),
        "/to-file": (302, {"Location": secret}, b""),
        "/loop": (302, {"Location": "/loop"}, b""),
    }
    links = [site + path for path in [*list(pages)[1:], "/page#again", "/closed", "/missing"]]
    Path("seed.pdf").write_bytes(pdf(links=[*links, secret]))
    assert "nothing was collected" in command("collect seed.pdf -o out", fails=True)
    assert not asked

    printed = command(f"collect seed.pdf -o out {LOCAL} --megabytes 0.1 --timeout 0.5")
    expected = {"/page": "kept", "/copy": "duplicate", "/report": "kept", "/locked": "encrypted"}
    expected |= {"/scan": "OCR", "/large": "0.1 MB", "/slow": "0.5 seconds", "/image": "image/png"}
    expected |= {"/to-forbidden": "robots", "/closed": "robots", "/to-private": "private address"}
    expected |= {
        "/to-file": "not a web",
        secret: "local file",
        "/loop": "redirects",
        "/missing": "404",
    }
    found = outcomes(site)
    assert {path: word for path, word in expected.items() if word in found[path]} == expected
    assert not {"/closed", "/is/closed", "/inner"} & set(asked)
    story = "we will say that this is the story of the hôtel and it is not a short one to tell"
    lines = Path("out/corpus.txt").read_text("utf-8").splitlines()
    assert lines == [" ".join([story] * 4), "a report on the state of tourism"]
    assert printed.split()[:7] == ["documents", "2", "languages", "en", "(2)", "tokens", "87"]

    asked.clear()
    pages["/missing"] = 200, {"Content-Type": "text/plain; charset=cp1252"}, b"Gr\xfc\xdfe"
    command(f"collect seed.pdf -o out {LOCAL} --allow-files --no-clean")
    assert "/page" not in asked
    documents = Path("out/documents.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, documents[-2:])) == [
        {"source": f"{site}/missing", "text": "Grüße"},
        {"source": secret, "text": "hidden"},
    ]


def test_it_waits_as_asked_and_stays_away_without_robots(command, serve, monkeypatch):
    waits = []
    monkeypatch.setattr("guji_pipelines.collecting.fetch.time.sleep", waits.append)
    slow = serve(
        lambda request: (200, {"Content-Type": "text/plain"}, b"User-agent: *\nCrawl-delay: 50")
    )
    broken = serve(lambda request: (503, {}, b""))
    Path("links.txt").write_text(f"# links\n{slow}/a\n\n{slow}/b\n{broken}/c\nnonsense\n", "utf-16")
    command("collect links.txt -o out --allow-private --delay 20")
    assert [round(wait, -1) for wait in waits] == [0, 20, 50, 50]
    assert "robots.txt cannot be read" in outcomes(broken)["/c"]
    assert "not a web address" in outcomes()["nonsense"]


def test_https_checks_the_certificate_and_bounds_slow_headers(serve, monkeypatch):
    def answer(request):
        if request.path != "/slow":
            return 200, {}, request.headers["Host"].encode()
        with suppress(OSError):
            request.wfile.write(b"HTTP/1.0 200 OK\r\n")
            for _ in range(100):
                request.wfile.write(b"A: b\r\n")
                time.sleep(0.05)
            finished.append(True)

    finished, authority = [], trustme.CA()
    authority.issue_cert("localhost").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    address = serve(answer, tls)
    site = address.replace("127.0.0.1", "localhost")

    def get(url):
        return Fetcher(Limits(delay=0, timeout=1, allow_private=True)).get(url)

    with pytest.raises(ValueError, match="CERTIFICATE_VERIFY_FAILED"):
        get(site)
    authority.configure_trust(trusting := ssl.create_default_context())
    monkeypatch.setattr("guji_pipelines.collecting.fetch._tls", lambda: trusting)
    assert get(site).content.decode() == site.removeprefix("https://")
    with pytest.raises(ValueError, match="mismatch"):
        get(address)
    with pytest.raises(ValueError, match="within 1 seconds"):
        get(f"{site}/slow")
    assert not finished


def test_a_folder_is_collected_without_the_output(command):
    Path("a.html").write_bytes(article(STORY))
    Path("b.pdf").write_bytes(b"%PDF-broken")
    for _ in range(2):
        command("collect . -o out")
        assert [text.split()[0] for text in outcomes().values()] == ["status", "kept", "failed"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_browser_runs_scripts_within_the_same_limits(command, serve):
    def answer(request):
        asked.append(request.path)
        return pages.get(request.path, (404, {}, b""))

    asked, site = [], serve(answer)
    other = site.replace("127.0.0.1", "localhost")
    script = (
        f"fetch('{other}/inner'); new WebSocket('{site.replace('http', 'ws')}/socket');"
        "fetch('/text').then(r => r.text()).then(t => document.querySelector('p').append(t))"
    )
    pages = {
        "/app": (200, HTML, article(f"<script>{script}</script>")),
        "/text": (200, {}, b"The story that a script put here. " * 9),
    }
    Path("links.txt").write_text(f"{site}/app")
    command(f"collect links.txt -o out --browser {LOCAL}")
    assert "the story that a script put here" in Path("out/corpus.txt").read_text()
    assert asked == ["/robots.txt", "/app", "/text"]
