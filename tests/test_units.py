"""Units, the view, and span decoding."""

from itertools import pairwise, product

import numpy as np
import pytest
import spacy
from samples import messy_texts

from guji_components import units
from guji_components.batch import Batch
from guji_components.breaks import admitted
from guji_components.folding import folding_table
from guji_components.loss import partial_cross_entropy
from guji_components.spans import decode, grammar
from guji_components.view import View


def view(*texts):
    return View.of([units.read_units(text)[1] for text in texts])


def test_units_join_to_the_text():
    for text in messy_texts(2000):
        assert "".join(units.split_units(text)) == text


@pytest.mark.parametrize(
    "expected",
    [
        ["葛\U000e0100", "洪"],
        ["見", "P.2005", "."],
        ["3,500", "人", ",", "３５００"],
        ["a", ",", "b", "  ", "Müller"],
        ["□", "□", "〇", "〇"],
        ["曰", "——", "……", "\r\n"],
    ],
)
def test_units(expected):
    assert units.split_units("".join(expected)) == expected


def test_forms_of_a_mark_are_one_symbol():
    assert {units.symbol_of(mark) for mark in "，,﹐︐"} == {units.COMMA}
    assert {units.symbol_of(mark) for mark in "。.．｡"} == {units.STOP}
    assert view("《漢書．藝文志》云．").marks.tolist() == [0, 0, 0, 0, 0, units.STOP]


def test_marks_belong_to_their_own_paragraph():
    seen = view("甲，乙\n。丙", "", "！丁。」")
    assert seen.marks.tolist() == [units.COMMA, 0, 0, units.STOP]
    assert seen.first.tolist() == [True, False, True, True]


def test_a_long_raw_stretch_in_a_punctuated_paragraph_is_filled():
    batch = Batch([spacy.blank("lzh")("天地玄黃，" * 30 + "宇宙洪荒" * 15)])
    proposed = np.arange(len(batch.view)) % 10 == 0
    assert np.flatnonzero(admitted(batch, proposed)).tolist() == list(range(120, 180, 10))


def test_folding():
    table = folding_table()
    assert "廣広爲為卽國".translate(table) == "广广为为即国"
    assert "弁芸予".translate(table) == "弁芸予"
    assert not set(table) & set(table.values())


@pytest.mark.parametrize("classes", [4, 5, 9])
def test_decoding_finds_the_best_legal_path(classes):
    rng = np.random.default_rng(0)
    opens, closes, legal = grammar(classes)
    paths = [
        path
        for path in product(range(classes), repeat=4)
        if opens[path[0]] and closes[path[-1]] and all(legal[pair] for pair in pairwise(path))
    ]
    for _ in range(100):
        scores = rng.normal(size=(4, classes)).astype(np.float32) / 2
        cuts = np.append(True, rng.random(3) < 0.2)
        allowed = (path for path in paths if opens[np.array(path)[cuts]].all())
        best = max(allowed, key=lambda path: scores[range(4), path].sum())
        firsts = [i for i, kind in enumerate(best) if opens[kind] and kind < classes // 4 * 4]
        spans = decode(scores.copy(), cuts)
        assert spans.first.tolist() == firsts
        assert spans.label.tolist() == [best[i] // 4 for i in firsts]


def test_a_label_that_a_corpus_lacks_is_not_negative():
    scores = np.log(np.array([[0.5, 0.25, 0.25]] * 2, np.float32))
    loss, gradient = partial_cross_entropy(scores, np.array([[1, 1, 0], [1, 1, 1]], bool))
    assert loss == pytest.approx(-np.log(0.75))
    assert gradient == pytest.approx(np.array([[-1 / 6, -1 / 12, 1 / 4], [0, 0, 0]]), abs=1e-6)
