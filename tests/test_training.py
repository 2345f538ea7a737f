"""Components train, score and save, from Python and through spaCy's commands."""

import json

import pytest
import spacy
from samples import BIO_TEXT, EVAHAN, PUNCTUATED
from spacy.training import Example
from spacy.util import fix_random_seed

from guji_pipelines.corpora.gold import read_gold

CASES = {
    "punctuator": (PUNCTUATED, "spans_marks_f"),
    "senter": (PUNCTUATED, "sents_f"),
    "ner": (BIO_TEXT.splitlines(), "ents_f"),
    "segmenter": (EVAHAN, "token_f"),
    "tagger": (EVAHAN, "tag_f"),
}


def examples(nlp, lines):
    return [Example(nlp.make_doc(doc.text), doc) for doc in read_gold(nlp.vocab, lines)]


@pytest.mark.parametrize("name", CASES)
def test_a_component_learns_alone_and_reloads(name, tmp_path):
    fix_random_seed(0)
    lines, score = CASES[name]
    nlp = spacy.blank("lzh")
    nlp.add_pipe(f"guji_{name}")
    gold = examples(nlp, lines)
    optimizer = nlp.initialize(lambda: gold)
    optimizer.learn_rate = 0.005
    assert (nlp.evaluate(gold)[score] or 0) < 1
    for _ in range(60):
        nlp.update(gold, sgd=optimizer)
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).evaluate(gold)[score] == 1


@pytest.mark.parametrize("name", ["punctuator", "senter", "segmenter", "tagger"])
def test_data_that_teaches_nothing_is_refused(name):
    nlp = spacy.blank("lzh")
    nlp.add_pipe(f"guji_{name}")
    gold = examples(nlp, PUNCTUATED if name in ("segmenter", "tagger") else EVAHAN)
    with pytest.raises(ValueError, match="nothing to learn"):
        nlp.initialize(lambda: gold)


def test_the_compact_encoder_learns_from_scratch(tmp_path):
    fix_random_seed(0)
    nlp = spacy.blank("lzh")
    nlp.add_pipe("guji_encoder")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe(
        "guji_segmenter", config={"model": {"@architectures": "guji.Head.v1", "tok2vec": listener}}
    )
    nlp.add_pipe("guji_merger")
    gold = examples(nlp, EVAHAN * 2)
    optimizer = nlp.initialize(lambda: gold)
    for _ in range(60):
        nlp.update(gold, sgd=optimizer)
    nlp.to_disk(tmp_path)
    assert [token.text for token in spacy.load(tmp_path)("韓信不見將軍")] == [
        "韓信",
        "不",
        "見",
        "將軍",
    ]


@pytest.mark.parametrize("encoder", [[], ["--train-encoder"]])
def test_spacy_train_and_evaluate(encoder, guji, python, tmp_path):
    texts = {"a.txt": "\n".join(EVAHAN), "b.txt": BIO_TEXT, "c.txt": "\n".join(PUNCTUATED)}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    guji("corpus", "convert", *texts, "-o", "gold.spacy")
    guji("model", "config", "train.cfg", "--components", ",".join(CASES), *encoder)
    paths = "--paths.train", "gold.spacy", "--paths.dev", "gold.spacy"
    steps = "--training.max_steps", "60", "--training.eval_frequency", "60"
    python("-m", "spacy", "train", "train.cfg", "-o", "out", *paths, *steps)
    options = "--spans-key", "marks", "--output", "scores.json"
    python("-m", "spacy", "evaluate", "out/model-last", "gold.spacy", *options)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert min(scores[key] for key in ("token_acc", "tag_acc", "ents_f", "spans_marks_f")) > 0.8
