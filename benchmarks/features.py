"""Time each interface on a sentence, a chapter and ten books, on one core. Linux only.

Each cell is a new process: its seconds, start-up included, and its peak memory.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path
from textwrap import wrap
from urllib.request import urlopen
from xml.sax.saxutils import escape

from openpyxl import Workbook
from speed import CORES, write

SIZES = {"A sentence": 20, "A chapter": 10_000, "Ten books": 2_000_000}
GUJI = sys.executable, "-m", "guji_pipelines"
LOAD = "import spacy, sys; nlp = spacy.load('guji_pipelines'); file = open(sys.argv[1])\n"
PYTHON = {
    "`nlp()`, on the whole text": "nlp(file.read()[: nlp.max_length])",
    "`nlp.pipe`": "for doc in nlp.pipe(file): pass",
}
#: Each row's command and input. The slow ones have a tenth of the largest input.
COMMANDS = {
    **{
        f"`annotate -f {name}`": f"annotate raw.txt -f {name} -o out"
        for name in ("jsonl", "conllu", "evahan", "tei", "html", "csv", "spacy")
    },
    **{
        f"`annotate {name}`": f"annotate {name} -o out"
        for name in ("wrapped.txt", "kanripo.txt", "a.docx", "a.csv", "a.xlsx", "a.jsonl")
    },
    "`annotate a.xml -f tei`": "annotate a.xml -f tei -o out",
    "`punctuate`": "punctuate raw.txt -o out",
    "`punctuate --differences`": "punctuate marked.txt --differences -o out",
    "`convert`": "convert marked.txt --to traditional -o out",
    "`evaluate`": "evaluate marked.txt",
    "`translate` †": "translate raw.txt -o out",
}


def write_inputs(folder, marked):
    raw = [own for text in marked if (own := re.sub(r"\W", "", text))]
    lines = [line for text in raw for line in wrap(text, 20)]
    columns = [f"{x[:10]}({x[10:15]}/{x[15:]})" if n % 4 == 3 else x for n, x in enumerate(lines)]
    pages = [f"<pb:KR_1-{n}a>¶\n" * (n % 8 == 0) + f"{x}¶" for n, x in enumerate(columns)]
    body = "".join("<p>" + "<lb/>".join(map(escape, wrap(text, 20))) + "</p>\n" for text in raw)
    texts = {
        "marked.txt": marked,
        "raw.txt": raw,
        "wrapped.txt": lines,
        "kanripo.txt": ["#+TITLE: a", *pages],
        "a.csv": ["text", *raw],
        "a.jsonl": [json.dumps({"text": text}) for text in raw],
        "a.xml": [
            f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>{body}</body></text></TEI>'
        ],
    }
    for name, own in texts.items():
        (folder / name).write_text("\n".join(own) + "\n", "utf-8")
    with zipfile.ZipFile(folder / "a.docx", "w") as archive:
        body = "".join(f"<p><r><t>{text}</t></r></p>" for text in raw)
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        document = f'<document xmlns="{space}"><body>{body}</body></document>'
        archive.writestr("word/document.xml", document)
    book = Workbook()
    for text in ("text", *raw):
        book.active.append([text])
    book.save(folder / "a.xlsx")


def measure(command, folder, use=None):
    """`use` is for a server, which is ended after it."""
    began, pin = time.perf_counter(), partial(os.sched_setaffinity, 0, CORES[-1:])
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, preexec_fn=pin)
    if use:
        try:
            use(process.stdout.readline().decode().strip())
        finally:
            process.terminate()
    process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not use:
        sys.exit(f"{command} failed")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB"


def post(path, address):
    text = path.read_text("utf-8")[: SIZES["Ten books"]]
    urlopen(f"{address.rstrip('/')}/api/annotate", json.dumps({"text": text}).encode()).read()


def read_arguments(description, kind_of_text):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("text", type=Path, help=kind_of_text)
    parser.add_argument("--only", default="", help="a pattern for the rows to time")
    return parser.parse_args()


def print_table(columns, rows, only, cells_of):
    print("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name in filter(re.compile(only).search, rows):
        print(f"| {name} | {' | '.join(cells_of(name))} |", flush=True)


def main():
    arguments = read_arguments(__doc__, "punctuated UTF-8 text, a paragraph to a line")
    texts = arguments.text.read_text("utf-8").split()
    rows = {name: [sys.executable, "-c", LOAD + code, "raw.txt"] for name, code in PYTHON.items()}
    rows |= {name: [*GUJI, *line.split()] for name, line in COMMANDS.items()}
    rows["`POST /api/annotate`"] = [*GUJI, "serve", "works", "--port", "0", "--no-browser"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {}
        for size in (*SIZES.values(), SIZES["Ten books"] // 10):
            (folder := Path(scratch, str(size))).mkdir()
            own = [text[:size] for text in texts]
            write_inputs(folder, write(folder / "all.txt", own, size).read_text("utf-8").split())
            folders[size] = folder

        def cells_of(name):
            *small, large = SIZES.values()
            for folder in map(folders.get, (*small, large // 10 if "†" in name else large)):
                use = partial(post, folder / "raw.txt") if "POST" in name else None
                yield measure(rows[name], folder, use)

        print_table(SIZES, rows, arguments.only, cells_of)


if __name__ == "__main__":
    main()
