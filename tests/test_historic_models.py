"""Language models, features and the tagger, without Flair."""

import itertools
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from gensim.models import FastText, fasttext
from german import LINES, PASSAGES
from tiny import write_model

from guji_flair import sources
from guji_flair.columns import parse_columns
from guji_flair.columns.labels import Entity
from guji_flair.features import Characters, Contextual, Transformer
from guji_flair.lm import CharacterLM, Training, train_lm, trainer
from guji_flair.muon import Muon, by_shape, like_adam
from guji_flair.recipes import Stack, fit
from guji_flair.smlm import Noise
from guji_flair.tagger import Tagger, evaluate
from guji_flair.tagger import Training as Tagging
from guji_flair.tagger.crf import CRF
from guji_flair.tagger.examples import Reading
from guji_flair.tagger.text import tag_text, tag_texts
from guji_flair.words import find_words, rejoin

SMALL = {"hidden": 32, "batch": 256, "rate": 0.02}


@pytest.fixture(scope="module")
def shipped():
    return sources.open_tagger()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Oeſter⸗\r\nreich, Ver ¬\nbot Schleswig-\nHolstein",
            "Oeſterreich , Verbot Schleswig-Holstein",
        ),
        ("Ost- und Weſt-\nund Ame\u00adrika", "Ost - und Weſt - und Amerika"),
        ("Wien- der Buͤr-\n\n\fger (1848)", "Wien - der Buͤrger ( 1848 )"),
        ("Ost¬\nund Baden¬\nBaden INNS-\nBRUCK", "Ost ¬ und Baden-Baden INNSBRUCK"),
        ("項籍者，abc", "項 籍 者 ， abc"),
    ],
)
def test_words(text, words):
    assert [word.text for word in find_words(text)] == words.split()


def test_words_cover_the_text_and_entities_find_their_tokens():
    rng = random.Random(0)
    for _ in range(500):
        tokens = ["".join(rng.choices("aB1,-¬⸗ſ項\u0364_", k=rng.randint(1, 4))) for _ in range(6)]
        text = " ".join(tokens)
        found = list(find_words(text))
        assert "".join(text[a:b] for _, a, b in found).replace(" ", "") == "".join(tokens)
        reading, place = Reading(tokens), rng.randrange(6)
        ((start, end, _),) = reading.to_words([Entity(place, place + 1, "X")])
        assert place in range(*reading.to_tokens(start, end))


def test_a_comma_on_a_name_is_not_learnt_as_part_of_it():
    reading = Reading(["in", "„Wien,", "St", ".", "Ul-", "rich."])
    entities = reading.to_words([Entity(1, 2, "LOC"), Entity(2, 6, "LOC")])
    assert [reading.words[a:b] for a, b, _ in entities] == [("Wien",), ("St", ".", "Ulrich")]
    assert [reading.to_tokens(a, b) for a, b, _ in entities] == [(1, 2), (2, 6)]


def test_tokens_are_mended():
    tokens = ["Mu", "\u0364", "nchen", "Ver", "¬", "bot", "Anton-", "Dem"]
    assert Reading(tokens).words == ("München", "Verbot", "Anton", "-", "Dem")
    assert rejoin("王\n安石 von\nInns-\nbruck") == "王安石 von Innsbruck"


def test_the_crf_agrees_with_trying_every_path():
    torch.manual_seed(0)
    crf, lengths = CRF(["A"]), torch.tensor([3, 1, 4])
    crf.weight.data.normal_()
    scores, moves = 3 * torch.randn(8, 5), crf.moves.detach()
    total, best, top = 0, [], 0
    for rows in scores.split(lengths.tolist()):
        paths = list(itertools.product(range(5), repeat=len(rows)))
        sums = torch.stack(
            [rows[range(len(p)), p].sum() + moves[(5, *p), (*p, 5)].sum() for p in paths]
        )
        total, top = total + sums.logsumexp(0), top + sums.max()
        best += paths[sums.argmax()]
    assert crf.decode(scores, lengths).tolist() == best
    assert crf.loss(scores, lengths, torch.tensor(best)).item() == pytest.approx(
        float(total - top), abs=1e-4
    )
    assert crf.chances(scores, lengths).sum(1).tolist() == pytest.approx([1] * 8)


def test_a_stopped_language_model_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_ROUND", 6)
    training, noise = Training(epochs=2, **SMALL), Noise("uniform", ["qx"], keep=0.98)
    whole = train_lm(LINES, tmp_path / "whole", training, noise=noise)
    assert set("ſ⸗\u0364qx") <= set(whole.settings["characters"])
    assert whole.perplexity(LINES[:9])["perplexity"] < 6 < whole.perplexity(["項籍"])["perplexity"]

    def stop(message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_lm(LINES, tmp_path / "lm", training, noise=noise, report=stop)
    with pytest.raises(ValueError, match="another text"):
        train_lm(LINES[1:], tmp_path / "lm", training, noise=noise)
    train_lm(LINES, tmp_path / "lm", training, noise=noise)
    assert len({path.read_bytes() for path in tmp_path.glob("*/weights.safetensors")}) == 1
    with pytest.raises(ValueError, match="already exists"):
        train_lm(LINES, tmp_path / "lm", training)

    other = [line.replace("e", "ę") for line in LINES]
    continued = train_lm(other, tmp_path / "more", Training(**SMALL), start=whole)
    assert continued.perplexity(other[:9]) == {"perplexity": pytest.approx(2, abs=2), "unknown": 0}


def test_a_word_has_the_same_characters_vector_in_any_batch():
    features = Characters("abcdefgh")
    words = ["ab", "ab", "abcdefg", "cdefgh", "bb"]
    alone = torch.cat([features([[word]]) for word in words])
    assert torch.allclose(features([words[:3], words[3:]]), alone, atol=1e-6)
    assert not torch.allclose(alone[0, 32:], alone[4, 32:])


def test_a_language_model_reads_a_long_sentence_in_pieces(monkeypatch):
    features = Contextual(CharacterLM("abc \n", forward=False, hidden=8))
    sentences = [["abc", "a"] * 20, ["b"]]
    whole = features(sentences)
    monkeypatch.setattr("guji_flair.features.contextual._BATCH", 16)
    assert torch.allclose(features(sentences), whole, atol=0.02)


@torch.no_grad()
def test_int8_vectors_are_near_the_float_ones_and_the_same_in_any_batch():
    model = sources.open_lm(sources.FORWARD)
    words, features = LINES[0].split(), Contextual(model)
    alone = features([words])
    assert torch.equal(features([LINES[1].split() * 3, words])[-len(words) :], alone)
    exact = model(model.encode("\n" + " ".join(words) + " ")[:, None])[0][-1, 0]
    assert 0.005 < (alone[-1] - exact).norm() / exact.norm() < 0.1
    assert torch.equal(pickle.loads(pickle.dumps(features))([words]), alone)
    model.load_state_dict(sources.open_lm(sources.BACKWARD).state_dict())
    assert not torch.allclose(features([words]), alone, atol=0.1)


@torch.no_grad()
def test_a_language_model_that_int8_would_spoil_stays_in_floats():
    torch.manual_seed(0)
    model = CharacterLM("abcdefgh \n", hidden=8)
    # Its states are too small for int8's steps, and matter all the same.
    model.rnn.bias_ih_l0[24:] = -7
    model.rnn.weight_hh_l0[16:24] *= 5000
    exact = model(model.encode("\nabcdefgh ")[:, None])[0][-1, 0]
    assert (Contextual(model)([["abcdefgh"]])[0] - exact).norm() < 0.05 * exact.norm()


@pytest.mark.parametrize(("scale", "fn"), [(by_shape, "original"), (like_adam, "match_rms_adamw")])
def test_muon_takes_the_steps_that_torch_does(scale, fn):
    torch.manual_seed(0)
    shapes = (24, 8), (8, 24), (24, 8)
    ours, theirs = ([torch.nn.Parameter(torch.ones(one)) for one in shapes] for _ in range(2))
    optimisers = Muon(ours, 0.1, 0.2, scale), torch.optim.Muon(theirs, 0.1, 0.2, adjust_lr_fn=fn)
    for _ in range(5):
        for own, other in zip(ours, theirs, strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.01, rtol=0)


def test_facebook_files_give_the_vectors_that_gensim_does(tmp_path):
    model = FastText([line.split() for line in LINES], vector_size=8, bucket=97, min_n=1, epochs=1)
    fasttext.save_facebook_model(model, str(tmp_path / "de.bin"))
    model.wv.save_word2vec_format(tmp_path / "de.vec")
    words = ["Wien", "Wieu", "Grätzer", "項", "NACH"]
    expected = np.stack([model.wv[word] for word in words])
    vectors = sources.open_vectors(tmp_path / "de.bin")
    assert vectors([words]).numpy() == pytest.approx(expected, abs=1e-6)
    assert vectors.shrunk(1000)([words]).numpy() == pytest.approx(expected, abs=2e-3)
    expected[1:4], expected[4] = 0, model.wv["nach"]
    for name, subwords in ("de.bin", False), ("de.vec", True):
        found = sources.open_vectors(tmp_path / name, subwords)([words])
        assert found.numpy() == pytest.approx(expected, abs=1e-6)
    (tmp_path / "bad.bin").write_bytes(b"Wien 1 2 3\n" * 9)
    with pytest.raises(ValueError, match=r"bad\.bin is not in FastText"):
        sources.open_vectors(tmp_path / "bad.bin")


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_transformer_gives_every_word_a_vector(tmp_path, kind):
    features = Transformer.open(write_model(tmp_path / "model", kind), layers=[0, -1])
    vectors = features([["三", "\ue000", "三月" * 20] * 100, ["月"]])
    assert vectors.shape == (301, 48)
    assert torch.allclose(vectors[-1], features([["月"]])[0], atol=0.05)
    with pytest.raises(ValueError, match="layers are 0 to 1"):
        Transformer.open(tmp_path / "model", layers=[2])


def test_a_tagger_learns_and_reopens_without_its_sources(tmp_path):
    stack = Stack(transformer=write_model(tmp_path / "bert"), vectors=[sources.VECTORS])
    other = parse_columns("Wien B-loc\n\n1848 B-time\n")
    fit(PASSAGES, PASSAGES, stack, Tagging(epochs=40, batch=64), transfer=other).save(
        tmp_path / "tagger"
    )
    (tmp_path / "bert").rename(tmp_path / "gone")
    assert {path.suffix for path in tmp_path.glob("tagger/**/*.*")} == {".json", ".safetensors"}
    scores = evaluate(Tagger.load(tmp_path / "tagger"), PASSAGES)
    assert scores["f1"] > 0.9
    assert list(scores["labels"]) == ["LOC", "PER"]

    settings = tmp_path / "tagger/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"format": 2}))
    with pytest.raises(ValueError, match="Upgrade"):
        Tagger.load(tmp_path / "tagger")


def test_another_script_trains_without_the_german_models():
    passages = parse_columns("項 B-PER\n籍 E-PER\n者 O\n\n" * 3)
    tagger = fit(passages)
    assert [one.kind for one in tagger.features] == [Characters.kind]
    assert tag_text(tagger, "項籍者")[0][:3] == (0, 2, "PER")


def test_scores_are_strict(shipped):
    gold = "Kaiser O\nFranz B-PER\nJoseph B-PER\nreiste O\nnach O\nWien, B-LOC\ngestern O\n"
    scores = evaluate(shipped, parse_columns(gold))
    assert (scores["precision"], scores["recall"], scores["f1"]) == (1 / 2, 1 / 3, 2 / 5)
    with pytest.raises(ValueError, match="--relabel"):
        evaluate(shipped, parse_columns("Wien B-place\n"))


def test_the_shipped_models(shipped):
    assert sum(path.stat().st_size for path in Path(sources.FOLDER).rglob("*")) <= 30_000_000
    for name, forward in (sources.FORWARD, True), (sources.BACKWARD, False):
        model = sources.open_lm(name)
        assert model.settings["forward"] == forward
        measured = model.perplexity(["Die Buͤrger⸗Schule iſt in dieſem Jahre geſchloſſen worden."])
        assert measured["perplexity"] < 8 and not measured["unknown"]
    text = "Herr Johann Mayr iſt geſtern aus Inns⸗\nbruck angekommen."
    assert [rejoin(text[a:b]) for a, b, *_ in tag_text(shipped, text)] == [
        "Johann Mayr",
        "Innsbruck",
    ]


def test_long_input_loses_no_name(shipped, monkeypatch):
    monkeypatch.setattr("guji_flair.tagger.text._BATCH", 50)
    texts = [
        "",
        "x" * 200_000 + " kam aus Berlin.",
        "und dann reiste Johann Mayr nach Wien " * 90,
        " ",
    ]
    found = [
        [text[a:b] for a, b, *_ in entities]
        for text, entities in zip(texts, tag_texts(shipped, texts), strict=True)
    ]
    assert (found[0], found[1][-1], found[3]) == ([], "Berlin", [])
    assert found[2] == ["Johann Mayr", "Wien"] * 90
