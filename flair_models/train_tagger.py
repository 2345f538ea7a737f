"""A BiLSTM-CRF on the shipped German embeddings, with Flair's own trainer.

Usage: python train_tagger.py TRAIN DEV OUTPUT
"""

import sys

import torch
from flair.embeddings import StackedEmbeddings
from flair.trainers import ModelTrainer

from guji_flair.corpus import read_corpus
from guji_flair.embeddings import CharacterEmbeddings, CharacterLMEmbeddings, FastTextEmbeddings
from guji_flair.sequence import FastSequenceTagger

train, dev, output = sys.argv[1:]
corpus = read_corpus(train, dev)
# Any other Flair embeddings fit in too, and so do more vectors: FastTextEmbeddings("cc.de.300.bin")
embeddings = StackedEmbeddings(
    [
        CharacterLMEmbeddings("guji-de-forward"),
        CharacterLMEmbeddings("guji-de-backward"),
        FastTextEmbeddings("guji-de-vectors"),
        CharacterEmbeddings(corpus.train),
    ]
)
model = FastSequenceTagger(embeddings, corpus.make_label_dictionary("ner"), "ner")
ModelTrainer(model, corpus).train(
    output, optimizer=torch.optim.AdamW, learning_rate=0.003, mini_batch_size=16, max_epochs=20
)
# FastSequenceTagger.load opens Flair's pickles. This is a folder for `guji historic tag` and spaCy.
model.tagger.save(f"{output}/tagger")
