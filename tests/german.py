"""A small German corpus, made from patterns."""

import random

from guji_flair.columns import parse_columns

PEOPLE = ["Franz Huber", "Anna", "Joſeph von Arco", "Maria Egger", "Leopold"]
PLACES = ["Wien", "Bozen", "Grätz", "Neu Ulm", "Meran"]
PATTERNS = [
    "Geſtern reiſte PER nach LOC .",
    "Aus LOC schreibt man , daß PER gestorben sey .",
    "Der Buͤrger⸗Meister von LOC ist krank .",
]


def columns(count=40, seed=0):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        for slot in rng.choice(PATTERNS).split():
            words = rng.choice({"PER": PEOPLE, "LOC": PLACES}.get(slot, [slot])).split()
            named = slot in ("PER", "LOC")
            rows += [
                f"{w}\t{'BI'[n > 0]}-{slot}" if named else f"{w}\tO" for n, w in enumerate(words)
            ]
        rows.append("")
    return "\n".join(rows)


PASSAGES = parse_columns(columns())
LINES = [" ".join(passage.tokens) for passage in parse_columns(columns(400))]
