"""Time `guji annotate` on a folder: with one worker, with two, and with a large dictionary."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENTRIES = 500_000


def write_dictionary(texts, path):
    """Take stretches of two to four characters from these texts, a third of them as names."""
    rng, words = random.Random(0), {}
    runs = [
        x for file in texts.rglob("*.txt") for x in re.findall(r"\w{4,}", file.read_text("utf-8"))
    ]
    for _ in range(5 * ENTRIES):
        run = rng.choice(runs)
        start = rng.randrange(len(run) - 3)
        words[run[start : start + rng.randint(2, 4)]] = rng.choice(["", " v", " PERSON"])
        if len(words) == ENTRIES:
            break
    path.write_text("".join(f"{word}{rest}\n" for word, rest in words.items()), "utf-8")
    return len(words)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", type=Path, help="a folder of texts to draw the dictionary from")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        count = write_dictionary(arguments.words, dictionary := Path(scratch, "words.txt"))
        runs = {"one worker": ["-j1"], "two workers": ["-j2"]}
        runs[f"one worker, {count:,} entries"] = ["-j1", "-d", dictionary]
        for name, options in runs.items():
            line = ["annotate", arguments.folder, "-o", Path(scratch, name), *options]
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "guji_pipelines", *line], check=True)
            print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
