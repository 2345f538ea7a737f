"""Reading gold files, cleaning corpora and keeping splits apart."""

import random

import pytest
from samples import BIO_TEXT, EVAHAN, PUNCTUATED
from spacy.training import Example

from guji_components import scoring
from guji_pipelines.corpora.gold import punctuated_doc, read_gold
from guji_pipelines.corpora.labelled import (
    Passage,
    format_bio,
    format_evahan,
    read_bio,
    read_evahan,
)
from guji_pipelines.corpora.overlap import Passages
from guji_pipelines.corpora.punctuated import clean_paragraphs, split_of
from guji_pipelines.corpora.weak import by_rule, find_eras


def random_passages(count):
    rng = random.Random(0)
    for _ in range(count):
        passage = Passage("")
        for _ in range(rng.randrange(1, 9)):
            start, tag = len(passage.text), rng.choice(["nr", "ns", "v", "w"])
            passage.text += "".join(rng.choices("天地𠀀/，#", k=rng.randrange(1, 4)))
            passage.words.append((start, len(passage.text), tag))
            if label := {"nr": "PERSON", "ns": "LOC"}.get(tag):
                passage.entities.append((start, len(passage.text), label))
        yield passage


def test_readers_undo_writers():
    passages = list(random_passages(300))
    assert list(read_evahan(map(format_evahan, passages))) == passages
    rows = "\n".join(map(format_bio, passages)).splitlines()
    assert list(read_bio(rows)) == [Passage(one.text, [], one.entities) for one in passages]


@pytest.mark.parametrize("lines", [["天/n", "地/n 人"], ["天\tO", "地\tPER"], ["天\tO", "地"]])
def test_a_bad_row_is_named(nlp, lines):
    with pytest.raises(ValueError, match="line 2"):
        read_gold(nlp.vocab, lines)


def test_gold_can_be_simplified_and_stripped(nlp):
    (doc,) = read_gold(nlp.vocab, EVAHAN[:1], simplified=True, stripped=True)
    assert [f"{t.text}/{t.tag_}" for t in doc] == ["三月/t", "张良/nr", "至/v", "咸阳/ns"]


def test_gold_for_punctuation_gives_nothing_away(nlp):
    doc = punctuated_doc(nlp.vocab, "子曰： 「讀《詩》乎？」")
    assert (doc.text, doc._.punctuated) == ("子曰讀詩乎", "子曰：讀詩乎？")


def test_mark_scores_by_hand(nlp):
    gold = punctuated_doc(nlp.vocab, "甲，乙。丙、丁；戊己。")
    found = punctuated_doc(nlp.vocab, "甲，乙，丙丁戊。己！")
    scores = scoring.score_marks([Example(found, gold)])
    assert (scores["spans_clauses_p"], scores["spans_clauses_r"]) == pytest.approx((2 / 3, 2 / 3))
    assert (scores["spans_marks_p"], scores["spans_marks_r"]) == pytest.approx((1 / 3, 1 / 4))


def test_entities_are_scored_on_the_labels_that_a_corpus_has(nlp):
    (gold,) = read_gold(nlp.vocab, ["三 O", "月 O", "良 S-PER", "至 O"])
    (found,) = read_gold(nlp.vocab, ["三月/t 良/nr 至/nr"])
    scores = scoring.score_entities([Example(found, gold)])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((0.5, 1))
    assert len(list(read_gold(nlp.vocab, BIO_TEXT.splitlines()))) == 2


def test_cleaning():
    text = "卷一\n<b>王曰： 善哉，行之。</b>〈注云：此言是也。〉<br/>"
    text += "这是我们的话，不要。\nChinese text: x."
    assert clean_paragraphs(text) == ["王曰：善哉，行之。", "注云：此言是也。"]


def test_only_histories_are_held_out():
    splits = [split_of(f"明史/列传/{n}") for n in range(1000)]
    assert 10 <= splits.count("test") <= 30 and 3 <= splits.count("dev") <= 20
    assert {split_of(f"论语/{n}") for n in range(1000)} == {"train"}


def test_rules_label_titles_and_eras():
    eras = find_eras(["建安元年，春。武帝元年，夏。其后元年，秋。"] * 3)
    passage = by_rule("建安十年，至建安，读《建安二年记》。武帝二年", eras)
    assert eras == {"建安"}
    assert (passage.words, passage.entities) == ([(0, 2, "t")], [(0, 2, "TIME"), (11, 16, "BOOK")])


def test_overlap_sees_through_script_and_punctuation():
    copy = "项籍者下相人也字羽初起时年二十四"
    found = Passages([PUNCTUATED[1], copy, PUNCTUATED[2]]).found_in(Passages(PUNCTUATED[:1]))
    assert found.tolist() == [False, True, False]
