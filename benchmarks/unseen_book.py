"""Write persons and places of one book in the Kyoto treebank as BIO files, for `guji finetune`.

The default book, 十八史略, is in none of the embedded model's corpora. The treebank parts a surname
from its given name, so those are joined.
"""

import argparse
import lzma
import re
from pathlib import Path

LABELS = {"Sur": "PERSON", "Giv": "PERSON", "Prs": "PERSON", "Geo": "LOC", "Nat": "LOC"}


def sentences(treebank, book):
    for path in sorted(treebank.glob("*.conllu*")):
        with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
            for block in file.read().split("\n\n"):
                if found := re.search(rf"# sent_id = {book}_(\S+)", block):
                    rows = [row.split("\t") for row in block.splitlines() if row[0] != "#"]
                    yield [int(n) for n in re.findall(r"\d+", found[1])], rows


def tagged(rows, titles):
    """With `titles`, 晉侯 and 桓公 are persons, as in EvaHan and CHisIEC, not 晉 and 桓 alone."""
    spans, before = [], ""
    for row in rows:
        kind = found[1] if (found := re.search(r"NameType=(\w+)", row[5])) else ""
        titled = titles and before in ("Nat", "Prs") and row[1] in "公侯王帝伯后君"
        goes_on = before == "Sur" or (titles and before == "Nat" and kind == "Prs")
        if titled or (goes_on and kind in ("Giv", "Prs")):
            spans[-1] = spans[-1][0] + row[1], "PERSON"
        else:
            spans.append((row[1], LABELS.get(kind)))
        before = kind
    for text, label in spans:
        for place, character in enumerate(text):
            yield f"{character}\t{'BI'[place > 0]}-{label}" if label else f"{character}\tO"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--book", default="KR2b0041")
    parser.add_argument("--titles", action="store_true", help="join a name and its title")
    arguments = parser.parse_args()
    paragraphs = {}
    for numbers, rows in sorted(sentences(arguments.treebank, arguments.book)):
        paragraphs.setdefault(tuple(numbers[:2]), []).extend(tagged(rows, arguments.titles))
    # The first 10,000 characters are the corrected ones, and the rest are scored.
    parts, seen = {"train": [], "test": []}, 0
    for rows in paragraphs.values():
        parts["train" if seen + len(rows) <= 10_000 else "test"].append("\n".join(rows))
        seen += len(rows)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, own in parts.items():
        (arguments.output / f"{name}.txt").write_text("\n\n".join(own) + "\n", "utf-8")


if __name__ == "__main__":
    main()
