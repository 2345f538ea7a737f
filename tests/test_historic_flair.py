"""The embeddings and the tagger inside Flair and spaCy."""

import runpy
import shutil
import sys
from pathlib import Path

import pytest
import spacy
import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import FlairEmbeddings, OneHotEmbeddings, StackedEmbeddings
from flair.models import LanguageModel, SequenceTagger
from flair.trainers import ModelTrainer
from german import LINES, PASSAGES, columns
from tiny import write_model

from guji_flair import embeddings, native, sources
from guji_flair.corpus import read_corpus
from guji_flair.sequence import FastSequenceTagger
from guji_flair.tagger import Tagger, evaluate

SCRIPTS = Path(__file__).parents[1] / "flair_models"
TEXT = "Gestern reiste Franz Huber von Bozen nach Wien ."


def spans(model, text=TEXT):
    model.predict(sentence := Sentence(text.split()))
    return [(span.text, span.tag) for span in sentence.get_spans("ner")]


def vectors(embedder, text=TEXT):
    embedder.embed(sentence := Sentence(text.split()))
    return torch.stack([token.embedding for token in sentence])


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "gold.tsv").write_text(columns(), "utf-8")
    return read_corpus(tmp_path / "gold.tsv", tmp_path / "gold.tsv")


@pytest.mark.parametrize("forward", [True, False])
def test_language_models_convert_both_ways(tmp_path, forward):
    letters = Dictionary()
    for letter in "\n" + TEXT[5:]:
        letters.add_item(letter)
    theirs = LanguageModel(letters, forward, hidden_size=16, nlayers=2, nout=8)
    theirs.encoder.weight.data.normal_(std=3)
    theirs.save(tmp_path / "lm.pt")
    expected = vectors(FlairEmbeddings(str(tmp_path / "lm.pt")))
    ours = embeddings.CharacterLMEmbeddings(tmp_path / "lm.pt")
    assert torch.allclose(vectors(ours), expected, atol=0.005)
    assert torch.equal(vectors(FlairEmbeddings(native.lm_to_flair(ours.features.model))), expected)


def test_the_export_tags_as_the_original_does():
    tagger = sources.open_tagger()
    exported, fast = native.tagger_to_flair(tagger), FastSequenceTagger.of(tagger)
    assert spans(fast) == [("Franz Huber", "PER"), ("Bozen", "LOC"), ("Wien", "LOC")]
    for line in {TEXT, *LINES[:12]}:
        assert spans(exported, line) == spans(fast, line)


def test_stock_taggers_reload_in_a_fresh_process(tmp_path, corpus, python):
    stack = [
        embeddings.CharacterLMEmbeddings(sources.FORWARD),
        embeddings.FastTextEmbeddings(),
        embeddings.FastTextEmbeddings(subwords=False),
        embeddings.CharacterEmbeddings(corpus.train),
        embeddings.TransformerLayerEmbeddings(write_model(tmp_path / "bert"), fine_tune=True),
    ]
    labels = corpus.make_label_dictionary("ner")
    model = SequenceTagger(StackedEmbeddings(stack), labels, "ner", hidden_size=16)
    before = vectors(stack[3])
    ModelTrainer(model, corpus).train(tmp_path / "run", max_epochs=3, mini_batch_size=4)
    assert not torch.equal(vectors(stack[3]), before)
    model.save(tmp_path / "model.pt")
    shutil.rmtree(tmp_path / "bert")
    code = (
        "from flair.data import Sentence; from flair.models import SequenceTagger\n"
        f"s = Sentence({TEXT.split()}); SequenceTagger.load('model.pt').predict(s)\n"
        "print([(span.text, span.tag) for span in s.get_spans('ner')])"
    )
    assert spans(model.eval())
    assert python("-c", code).stdout.decode().splitlines()[-1] == str(spans(model))


def test_the_fast_tagger_takes_any_flair_embeddings(tmp_path, corpus):
    model = FastSequenceTagger(OneHotEmbeddings.from_corpus(corpus, min_freq=1), ["LOC", "PER"])
    options = {"optimizer": torch.optim.AdamW, "learning_rate": 0.01, "mini_batch_size": 8}
    ModelTrainer(model, corpus).train(tmp_path / "run", max_epochs=6, **options)
    again = FastSequenceTagger.load(tmp_path / "run/final-model.pt")
    assert spans(again, "Aus Wien schreibt man") == [("Wien", "LOC")]
    for labels, kind, message in (["S-LOC", "O"], "ner", "lacks PER"), (["LOC"], "NER", "'ner'"):
        with pytest.raises(ValueError, match=message):
            FastSequenceTagger(model.embeddings, labels, kind).forward_loss(list(corpus.train))
    with pytest.raises(ValueError, match="only be pickled"):
        model.tagger.save(tmp_path / "folder")


def test_the_scripts_run(tmp_path, corpus, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("\n".join(LINES[:60]), "utf-8")
    write_model(tmp_path / "bert")
    commands = {
        "train_tagger.py gold.tsv gold.tsv a": "a/tagger",
        "fine_tune.py bert gold.tsv gold.tsv gold.tsv b": "b",
        "other_language.py text.txt gold.tsv gold.tsv c": "c/tagger",
        "train_smlm.py text.txt text.txt d": None,
    }
    assert {command.split()[0] for command in commands} == {x.name for x in SCRIPTS.glob("*.py")}
    for command, folder in commands.items():
        monkeypatch.setattr(sys, "argv", command.split())
        runpy.run_path(str(SCRIPTS / sys.argv[0]))
        assert not folder or evaluate(Tagger.load(folder), PASSAGES)["f1"] > 0.5, command
    assert not sources.open_lm("d/backward").settings["forward"]


def test_the_spacy_component(tmp_path):
    shutil.copytree(sources.FOLDER, tmp_path / "tagger")
    nlp = spacy.blank("de")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "TOWN", "pattern": [{"ORTH": "Wien"}]}])
    nlp.add_pipe("guji_historic_ner", config={"model": str(tmp_path / "tagger")})
    text = "Franz Huber reiste von Inns-\nbruck nach Wien."
    expected = [("Franz Huber", "PER"), ("Inns-\nbruck", "LOC"), ("Wien", "TOWN")]
    nlp.to_disk(tmp_path / "saved")
    content = nlp.to_bytes()
    shutil.rmtree(tmp_path / "tagger")
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(content)
    for pipeline in nlp, spacy.load(tmp_path / "saved"), copy:
        empty, doc = pipeline.pipe(["", text])
        assert [(span.text, span.label_) for span in doc.ents] == expected
        assert (doc.text, empty.ents) == (text, ())
