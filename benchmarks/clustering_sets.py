"""Write the labelled sets that benchmarks/clustering.py reads, as CSV files of text and label."""

import argparse
import csv
import re
from collections import Counter
from pathlib import Path

from guji_pipelines.corpora.sources import Sources
from guji_pipelines.formats.tables import read_table
from guji_pipelines.language import HAN

AREAS = {
    "policy": (1, 2, 3, 4, 5),
    "green": (6, 7, 8, 12, 13),
    "digital": (9, 10, 14, 15, 16),
    "support": (11, 19, 20, 23, 27),
    "skills": (17, 18, 21, 22, 24, 25, 26),
    "other": (28,),
}


def pledges(assets):
    table = read_table(assets / "semic/CleanedData.csv", "Pledge")
    area = {str(topic): name for name, topics in AREAS.items() for topic in topics}
    return zip(table.column("Pledge"), map(area.get, table.column("Topic")), strict=True)


def sib200(assets):
    for split in ("train", "dev", "test"):
        table = read_table(assets / f"sib200-eng/{split}.tsv", "text")
        yield from zip(table.column("text"), table.column("category"), strict=True)


def chapters(assets):
    """The first eight chapters of each work, without headings or the English footer."""
    taken = Counter()
    for path, content in Sources(assets).archive("chinesenotes/corpus"):
        lines = content.decode("utf-8-sig").splitlines()
        text = "\n".join(x for x in lines if "。" in x and re.search(HAN, x))
        work = path.partition("/")[0]
        if text and taken[work] < 8 and not re.search(r"000p?\.txt$", path):
            taken[work] += 1
            yield text, work


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, help="has semic, sib200-eng and chinesenotes")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for rows in (pledges, sib200, chapters):
        path = arguments.output / f"{rows.__name__}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows(arguments.assets)])


if __name__ == "__main__":
    main()
