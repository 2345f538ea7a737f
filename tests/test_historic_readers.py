"""The Flair plugin: corpus readers and SMLM noise."""

import random
from collections import Counter

import pytest

from guji_flair.columns import parse_columns, read_columns
from guji_flair.corpus import read_corpus
from guji_flair.smlm import Noise

CONLL = "# a comment\n-DOCSTART- O\n\nFranz B-PER\nJoſeph I-PER\n# O\nin O\nGrätz B-LOC\n\nJa O\n"
HIPE = (
    "TOKEN\tNE-COARSE-LIT\tNE-COARSE-METO\tMISC\n# hipe2022:date = 1798\n"
    "St\tB-loc\tB-org\tNoSpaceAfter\n.\tI-loc\tO\tEndOfSentence\nGallen\tI-loc\tO\tEndOfSentence\n"
    "#\tO\tO\t_\n"
)
GERMEVAL = "#\tsource\t[2010]\n1\tBayern\tB-ORG\tB-LOC\n2\tMünchen\tI-ORG\tO\n3\t#\tO\tO\n"
CLEAN = "Der König von Preussen reiste nach Wien.\n"


def names(passages):
    return [(" ".join(p.tokens[a:b]), label) for p in passages for a, b, label in p.entities]


def test_conll_keeps_its_hash_tokens_and_drops_its_comments():
    passages = parse_columns(CONLL)
    assert [p.tokens for p in passages] == [["Franz", "Joſeph", "#", "in", "Grätz"], ["Ja"]]
    assert names(passages) == [("Franz Joſeph", "PER"), ("Grätz", "LOC")]
    assert parse_columns(CONLL.replace(" ", " NN x ")) == passages


def test_hipe_ends_no_sentence_inside_an_entity():
    first, second = parse_columns(HIPE)
    assert names([first]) == [("St . Gallen", "loc")] and first.spaces == [False, True, True]
    assert second.tokens == ["#"]
    assert parse_columns(HIPE.replace("TOKEN", "token").replace("\t", " \t")) == [first, second]
    assert names(parse_columns(HIPE, column="NE-COARSE-METO")) == [("St", "org")]


def test_germeval_gives_its_outer_or_inner_entities():
    assert parse_columns(GERMEVAL)[0].tokens == ["Bayern", "München", "#"]
    assert names(parse_columns(GERMEVAL)) == [("Bayern München", "ORG")]
    assert names(parse_columns(GERMEVAL, column=3)) == [("Bayern", "LOC")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a O\nb\nc O", "line 2: 'b' has 1 fields"),
        ("a O\nb B_PER", "line 2: .* has no tag"),
        ("a B-PER\n" * 10 + "b I-BER", "line 11: is the label BER a slip for PER"),
        ("a B-LOC\n" * 10 + "b B-loc", "line 11"),
        (HIPE + "Bern\tB-loc\n", "line 7"),
        ("Only prose here.", "has no tag"),
        ("\n", "no tokens"),
    ],
)
def test_a_bad_row_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_columns(text)


def test_a_slip_can_be_corrected_or_kept():
    text = "a B-PER\n" * 10 + "b I-BER"
    assert names(parse_columns(text, relabel={"BER": "PER"}))[-1] == ("a b", "PER")
    assert names(parse_columns(text, relabel={"BER": "BER"}))[-1] == ("b", "BER")


def test_a_file_without_breaks_is_cut_at_its_sentences():
    text = "Am 3. Mai kam Dr. Franz nach Wien. Er blieb dort . Dann ging er"
    passages = parse_columns("\n".join(f"{word} O" for word in text.split()), longest=9)
    assert [p.tokens[0] for p in passages] == ["Am", "Er", "Dann"]


@pytest.mark.parametrize("scheme", ["BIIB", "BIES", "BILU"])
def test_no_token_or_entity_is_ever_lost(scheme):
    rng = random.Random(0)
    for _ in range(100):
        rows, entities = [], []
        for _ in range(rng.randrange(1, 40)):
            words = rng.choices(["Wien", "#", "#3", ".", "!", "Ende.", "O", "\u3000", "7"], k=3)
            words, label = words[: rng.randrange(1, 4)], rng.choice(["", "PER", "LOC"])
            tags = scheme[0] + scheme[1] * (len(words) - 2) + scheme[2] if words[1:] else scheme[3]
            rows += [
                (w, f"{t}-{label}" if label else "O") for w, t in zip(words, tags, strict=True)
            ]
            entities += [(" ".join(words), label)] * bool(label)
        passages = parse_columns("\n".join(map(rng.choice(" \t").join, rows)), longest=5)
        assert [token for p in passages for token in p.tokens] == [word for word, _ in rows]
        assert names(passages) == entities and max(len(p.tokens) for p in passages) <= 5


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    path, saved = tmp_path / "a.txt", CONLL.replace("ä", "a\u0308").replace("\n", " \r\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_bytes(saved.encode(encoding))
        assert read_columns(path) == parse_columns(CONLL)
    path.write_bytes("Grätz B-LOC".encode("cp1252"))
    assert names(read_columns(path, encoding="cp1252")) == [("Grätz", "LOC")]
    with pytest.raises(ValueError, match="Name its encoding"):
        read_columns(path)


def test_flair_gets_the_spans_and_no_sampled_splits(tmp_path):
    (tmp_path / "a.tsv").write_text(HIPE, "utf-8")
    corpus = read_corpus(tmp_path / "a.tsv")
    assert (len(corpus.train), corpus.dev, corpus.test) == (2, None, None)
    assert [(span.text, span.tag) for span in corpus.train[0].get_spans("ner")] == [
        ("St. Gallen", "loc")
    ]
    assert corpus.make_label_dictionary("ner").get_items() == ["loc"]


@pytest.mark.parametrize(("kind", "share"), [("uniform", 0.5), ("frequency", 0.75)])
def test_noise_has_the_published_proportions(kind, share):
    noise = Noise(kind, ["ſſſ¶\n"])
    counts = Counter("".join(noise.stream(["a" * 999 + "\n"] * 200)))
    expected = {"a": 0.9, noise.mask: 0.02, "ſ": 0.08 * share, "¶": 0.08 * (1 - share), "\n": 0}
    assert {c: n / 200_000 for c, n in counts.items()} == pytest.approx(expected, abs=0.003)
    assert counts["\n"] == 200


@pytest.mark.parametrize("kind", ["uniform", "frequency", "fraktur"])
def test_noise_is_repeatable_and_fresh_in_each_epoch(kind):
    first, again, second = (list(Noise(kind, [CLEAN]).stream([CLEAN] * 9, n)) for n in (0, 0, 1))
    assert first == again != second and len(set(first)) > 5


def test_the_noise_command_keeps_the_lines(guji, tmp_path):
    (tmp_path / "ocr.txt").write_text("ſ⸗", "utf-16")
    command = "historic", "noise", "--kind", "uniform"
    noisy = guji(
        *command, "--like", "ocr.txt", "--keep", "0", stdin=b"abc\r\n\r\nde"
    ).stdout.decode()
    assert [len(line) for line in noisy.split("\r\n")] == [3, 0, 2] and set(noisy) <= set("ſ⸗¶\r\n")
    assert b"needs a target" in guji(*command, check=False).stderr


@pytest.mark.parametrize("row", ["#Wien B_LOC", "# 0", "#", "#Wien x B-LOC"])
def test_a_bad_row_does_not_pass_for_a_comment(row):
    with pytest.raises(ValueError, match="line 2"):
        parse_columns(f"Nr. O\n{row}\nFranz B-PER\n")
