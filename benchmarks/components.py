"""Print each component's share of the annotation time.

Usage: python components.py FILE, where FILE is punctuated text with a paragraph to a line
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import spacy
from speed import kinds_of_text


def seconds_of_each(nlp, texts):
    clock = [time.perf_counter()]
    docs = list(map(nlp.make_doc, texts))
    clock.append(time.perf_counter())
    for _, pipe in nlp.pipeline:
        batched = hasattr(pipe, "pipe")
        docs = list(pipe.pipe(docs, batch_size=nlp.batch_size) if batched else map(pipe, docs))
        clock.append(time.perf_counter())
    return [after - before for before, after in pairwise(clock)]


if __name__ == "__main__":
    nlp = spacy.load("guji_pipelines")
    nlp("天地玄黃宇宙洪荒")
    names = ["tokenizer", *nlp.pipe_names]
    print("| | " + " | ".join(names) + " |\n" + "|---" * (len(names) + 1) + "|")
    for kind, texts in kinds_of_text(Path(sys.argv[1])).items():
        seconds = seconds_of_each(nlp, texts)
        print(f"| {kind} |", *(f"{one / sum(seconds):.0%} |" for one in seconds), flush=True)
