"""Score and time script conversion beside stock OpenCC, and print Markdown tables."""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from opencc import OpenCC

from guji_components.folding import is_in
from guji_pipelines.conversion import convert
from guji_pipelines.corpora.sources import Sources
from guji_pipelines.corpora.traditional import HELD_OUT, read_traditional

SYSTEMS = {
    "Guji": (partial(convert, to="simplified"), partial(convert, to="traditional")),
    "OpenCC": (OpenCC("t2s").convert, OpenCC("s2t").convert),
}


def errors(truth, found):
    return [(a, b) for a, b in zip(truth, found, strict=True) if a != b]


def accuracy(works):
    print("| Work | Characters | System | Errors | Within Big5 | Traditional altered |")
    print("|---|---|---|---|---|---|")
    for name, text in works.items():
        simplified = OpenCC("t2s").convert(text)
        for system, (_, expand) in SYSTEMS.items():
            wrong = errors(text, expand(simplified))
            within = sum(is_in("big5", a) and is_in("big5", b) for a, b in wrong)
            altered = len(errors(text, expand(text)))
            counts = (f"{count:,} |" for count in (len(wrong), within, altered))
            print(f"| {name} | {len(text):,} | {system} |", *counts)


def seconds(function, *arguments, repeats=1, **options):
    began = time.perf_counter()
    for _ in range(repeats):
        function(*arguments, **options)
    return (time.perf_counter() - began) / repeats


def speed(text):
    print("\n| Characters a second | To | Guji | OpenCC |\n|---|---|---|---|")
    simplified = convert(text, "simplified")
    for size in (20, 5_000, len(text)):
        for way, (to, source) in enumerate((("simplified", text), ("traditional", simplified))):
            repeats = max(1, 50_000 // size)
            times = (seconds(own[way], source[:size], repeats=repeats) for own in SYSTEMS.values())
            print(f"| {size:,} characters | {to} |", *(f"{size / one:,.0f} |" for one in times))
    commands = "guji_pipelines convert --to traditional", "opencc -c s2t"
    run = partial(subprocess.run, input=simplified.encode(), capture_output=True, check=True)
    times = (seconds(run, [sys.executable, "-m", *command.split()]) for command in commands)
    print("| the same, as a command | traditional |", *(f"{len(text) / t:,.0f} |" for t in times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=Path, default=os.environ.get("GUJI_ASSETS", "assets"))
    chapters = read_traditional(Sources(parser.parse_args().assets))
    works = {name: "\n".join(chapters[name]) for name in HELD_OUT}
    accuracy(works)
    speed("\n".join(works.values()))


if __name__ == "__main__":
    main()
