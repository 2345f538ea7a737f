"""Time training and tagging beside stock Flair with the same embeddings, on one core.

Stock Flair gets copies of the shipped language models and word vectors, its own character
embeddings, and an LSTM as wide as ours, without its slow reprojection layer.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import flair
import spacy
import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import CharacterEmbeddings, FlairEmbeddings, StackedEmbeddings, WordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer

from guji_flair import sources
from guji_flair.columns import read_columns
from guji_flair.corpus import read_corpus
from guji_flair.native import lm_to_flair, stacked
from guji_flair.recipes import Stack, fit
from guji_flair.sequence import FastSequenceTagger
from guji_flair.tagger import Training
from guji_flair.tagger.model import HIDDEN
from guji_flair.tagger.text import tag_text

EPOCHS = 5


def stock_tagger(corpus):
    models = [lm_to_flair(sources.open_lm(name)) for name in (sources.FORWARD, sources.BACKWARD)]
    vectors = sources.open_vectors(sources.VECTORS, subwords=False)
    rows = {word: row for row, word in enumerate(vectors.settings["words"])}
    words = WordEmbeddings(None, vocab=rows, embedding_length=vectors.width, name="words")
    words.embedding.weight[:-1] = vectors.table * vectors.scale[:, None]
    letters = Dictionary()
    for letter in models[0].dictionary.get_items():
        letters.add_item(letter)
    stack = [*map(FlairEmbeddings, models), words, CharacterEmbeddings(letters, 32, 32)]
    labels = corpus.make_label_dictionary("ner")
    return SequenceTagger(
        StackedEmbeddings(stack), labels, "ner", hidden_size=HIDDEN, reproject_embeddings=False
    )


def fast_tagger(corpus, passages):
    labels = corpus.make_label_dictionary("ner")
    return FastSequenceTagger(stacked(Stack().build(passages, ["any"], print)), labels)


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def train(model, corpus):
    with tempfile.TemporaryDirectory() as folder:
        options = {"optimizer": torch.optim.AdamW, "learning_rate": 0.003, "mini_batch_size": 16}
        ModelTrainer(model, corpus).train(folder, max_epochs=EPOCHS, **options)


def row(name, stock, *ours):
    cells = (f"{one:.2f} ({stock / one:.1f}×) |" for one in ours)
    print(f"| {name} | {stock:.2f} |", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `guji historic prepare` wrote")
    folder = parser.parse_args().corpus
    torch.set_num_threads(1)
    flair.logger.setLevel(logging.ERROR)
    files = [folder / f"onb-{split}.tsv" for split in ("train", "dev")]
    passages = list(map(read_columns, files))
    first, second = read_corpus(*files), read_corpus(*files)
    stock, fast = stock_tagger(first), fast_tagger(second, passages[0])
    print("| CPU seconds | Stock Flair | `FastSequenceTagger` | Without Flair |\n|---|---|---|---|")
    row(
        f"train on ONB, {EPOCHS} epochs",
        seconds(lambda: train(stock, first)),
        seconds(lambda: train(fast, second)),
        seconds(lambda: fit(*passages, training=Training(epochs=EPOCHS, varied=0))),
    )

    tagger = sources.open_tagger()
    fast = FastSequenceTagger.of(tagger)
    nlp = spacy.blank("de")
    nlp.add_pipe("guji_historic_ner")(nlp.make_doc("Wien"))
    tokens = [passage.tokens for passage in read_columns(folder / "hipe-dev.tsv")]
    short = [[one] for one in tokens if 8 <= len(one) <= 20][:100]
    for name, calls in ("HIPE dev in one call", [tokens]), ("100 short sentences, singly", short):
        texts = ["\n\n".join(map(" ".join, call)) for call in calls]
        made = [[list(map(Sentence, call)) for call in calls] for _ in range(2)]
        row(
            f"tag {name} ({sum(len(one) for call in calls for one in call):,} tokens)",
            seconds(lambda made=made: list(map(stock.eval().predict, made[0]))),
            seconds(lambda made=made: list(map(fast.predict, made[1]))),
            seconds(lambda texts=texts: [tag_text(tagger, text) for text in texts]),
        )
        print(f"In spaCy: {seconds(lambda texts=texts: list(map(nlp, texts))):.2f}")


if __name__ == "__main__":
    main()
