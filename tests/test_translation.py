"""Translation: the guards around a model, the shipped model, and the workflows that make others."""

import json
import random
import shutil
from pathlib import Path

import pytest
import spacy
import torch
from spacy.tokens import DocBin
from tiny import write_model
from weasel.util import load_project_config

from guji_pipelines.pretraining import int8
from guji_pipelines.translation.engines import load_engine
from guji_pipelines.translation.pairs import Pair, is_aligned, read_chapters, split_pairs
from guji_pipelines.translation.small.batches import Batcher
from guji_pipelines.translation.small.lengths import Lengths
from guji_pipelines.translation.small.loss import Loss
from guji_pipelines.translation.small.network import Shape, build
from guji_pipelines.translation.symbols import STAND_INS, Symbols
from guji_pipelines.translation.translator import Sentence, Translator

RAW = "秦王使王翦將兵擊楚大破之項羽引兵西屠咸陽"
PAIRS = "三月不见。\t三月不见之也。\n张良至咸阳。\t张良至咸阳也。\n韩信至。\t韩信至也。\n" * 4


class Fake:
    def __init__(self, answer, unknown="𠀀"):
        self.answer, self.unknown, self.asked = answer, unknown, []

    def knows(self, character):
        return bool(character) and character not in self.unknown

    def __call__(self, sources):
        self.asked += sources
        return list(map(self.answer, sources))


def test_a_model_that_copies_gives_any_text_back():
    rng = random.Random(0)
    parts = [*"天下人𠀀𠀁，。、□《》", "葛\U000e0100", "P.2005", "人&KR0001;"]
    rare = [chr(0x20000 + n) for n in range(60)]
    for _ in range(200):
        text = "人" + "".join(rng.choices(parts + rare * rng.randrange(2), k=rng.randrange(150)))
        engine = Fake(lambda source: [source], "".join(rare) + "□葛")
        (made,) = Translator(engine)([Sentence(text + "人。", traditional=True)])
        assert [x for x in made if x not in "，。、 "] == [
            x for x in text + "人" if x not in "，。、"
        ]
        assert all(len(source) <= 60 for source in engine.asked)


def test_a_name_that_the_model_drops_is_hidden_and_comes_back_as_written():
    engine = Fake(lambda source: [source.replace("后稷", "后来").replace("曰", "说")])
    sentence = Sentence("后稷曰：「爲之。」", [(0, 2)], traditional=True)
    assert Translator(engine)([sentence]) == ["后稷說：為之。"]
    assert engine.asked == ["后稷曰：为之。", f"{STAND_INS[:2]}曰：为之。"]


@pytest.mark.parametrize("bad", ["", "人", "天下天下天下天下天下。", "甲" * 99])
def test_a_bad_answer_gives_way_and_nothing_goes_missing(bad):
    sentence = Sentence("天下大乱，诸侯并起。")
    assert Translator(Fake(lambda source: [bad, "天下很乱，诸侯都起兵。"]))([sentence]) == [
        "天下很乱，诸侯都起兵。"
    ]
    halves = Fake(lambda source: ["天下很乱。" if source == "天下大乱，" else bad])
    assert Translator(halves)([sentence]) == ["天下很乱，⟦诸侯并起⟧。"]


def test_a_stutter_gives_way_to_a_rival():
    engine = Fake(lambda source: ["洛水一带一带动乱。", "洛水一带动乱。"])
    assert Translator(engine)([Sentence("洛骚然。")]) == ["洛水一带动乱。"]


def test_lost_characters_are_neither_filled_in_nor_counted_anew():
    def answers(source):
        lost = STAND_INS[0]
        return [source.replace(lost, "众人"), source.replace(lost, lost * 2), source + "了"]

    assert Translator(Fake(answers))([Sentence("王曰□□□何在")]) == ["王曰□□□何在了"]


@pytest.mark.parametrize("traditional", [False, True])
def test_each_spelling_of_a_name_comes_back(traditional):
    names = ["葛\U000e0100洪", "葛洪", "關羽", "关羽"]
    sentence = Sentence("、".join(names) + "至。", [(0, 3), (4, 6), (7, 9), (10, 12)], traditional)
    assert Translator(Fake(lambda source: [source]))([sentence]) == [sentence.text]


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "translation.json").write_text("[]")
    with pytest.raises(ValueError, match=r"translation\.json is damaged"):
        load_engine(tmp_path)


def test_the_component_sets_each_sentence(tmp_path):
    nlp = spacy.load("guji_pipelines")
    nlp.add_pipe("guji_translator")
    nlp.to_disk(tmp_path)
    doc, empty = spacy.load(tmp_path).pipe([RAW, ""])
    (doc,) = DocBin(store_user_data=True, docs=[doc]).get_docs(nlp.vocab)
    made = "".join(sentence._.translation for sentence in doc.sents)
    assert all(name in made for name in ("王翦", "項羽", "咸陽", "派")) and not len(empty)


def test_the_command_gives_a_line_for_each_line(guji, tmp_path):
    lines = [RAW, "", "Preface! See 12", "王𠀀𠀁字子明太原人也", *[RAW * 2, "", RAW] * 300]
    (tmp_path / "a.txt").write_text("\r\n".join(lines), "gb18030", newline="")
    made = guji("translate", "a.txt", "-j", 2).stdout.decode().splitlines()
    assert (len(made), made[1:3], made[-1]) == (len(lines), ["", "Preface! See 12"], made[0])
    assert "𠀀𠀁" in made[3]
    paired = guji("translate", "--side-by-side", "--script", "simplified", stdin=RAW.encode())
    source, translation = paired.stdout.decode().splitlines()[-2].split("\t")
    assert "咸陽。" in source and "咸阳" in translation
    assert b"translation.json" in guji("translate", "a.txt", "-m", ".", check=False).stderr


def test_pairs_are_filtered_and_held_out_by_chapter():
    assert is_aligned(Pair("从军辽左。", "在辽东从军。"))
    assert not is_aligned(
        Pair("因乞骸骨，卒于家。", "离任后被授予护羌校尉一职，边境的人都信服他。")
    )
    shared = "天下之事分久必合合久必分周末七国分争并入于秦"
    files = []
    for number in range(300):
        own = "".join(chr(0x4E00 + 20 * number + n) for n in range(20))
        files += [(f"史记/{number}/{x}.txt", f"{own}\n{shared}".encode()) for x in ("source",)]
        files += [(f"史记/{number}/target.txt", f"{own}了\n{shared}了".encode())]
    sets = split_pairs(read_chapters(files))
    assert sets["test"] and sets["dev"] and len(sets["train"]) > 250
    assert not {*sets["train"]} & {*sets["test"], *sets["dev"]}


def test_the_small_model_trains_as_t5_runs():
    pairs = [Pair("曰", "说道"), Pair("曰不可", "说道不可"), Pair("不可", "不可")] * 50
    lengths, symbols = Lengths(pairs), Symbols.learn(pairs, 9, 1, 9)
    terse, usual, full = lengths.fullness([Pair("曰", x) for x in ("说", "说道", "开口说道")])
    assert terse < -0.5 and abs(usual) < 0.1 and full > 1
    network = build(symbols, Shape(width=64, heads=2))
    (batch,) = Batcher(symbols, lengths, 99).of(pairs[:3], random.Random(0))
    *read, targets = map(torch.from_numpy, batch)
    labels = targets.masked_fill(targets == 0, -100)
    theirs = network.t5(inputs_embeds=network(*read), attention_mask=read[0] > 0, labels=labels)
    assert torch.isclose(Loss(network)(*read, targets), theirs.loss * (targets > 0).sum())


def test_int8_products_and_their_gradients_are_near_the_exact_ones():
    torch.manual_seed(0)
    given = torch.randn(4, 9, 32, requires_grad=True), torch.randn(48, 32, requires_grad=True)
    gradient = torch.randn(4, 9, 48)
    near, exact = (
        (made := linear(*given), *torch.autograd.grad(made, given, gradient))
        for linear in (int8.linear, torch.nn.functional.linear)
    )
    assert all((a - b).norm() < 0.03 * b.norm() for a, b in zip(near, exact, strict=True))


@pytest.mark.parametrize("workflow", ["translate", "translate-small"])
def test_the_workflows(command, tmp_path, workflow):
    Path("pairs").mkdir()
    for name in "train", "train-histories", "dev", "test", "other-book":
        Path("pairs", f"{name}.tsv").write_text(PAIRS, "utf-8")
    shutil.copy(Path(__file__).parents[1] / "project.yml", tmp_path)
    small = {"pairs": "pairs", "gpt": str(write_model(tmp_path / "gpt", "gpt2")), "gpt_length": 32}
    small |= {"gpt_epochs": 200, "small_steps": 60}
    project = load_project_config(tmp_path, overrides={f"vars.{k}": v for k, v in small.items()})
    steps = {step["name"]: step for step in project["commands"]}
    quick = {
        "fine-tune-gpt": "--rate 0.01",
        "train-small": "--width 64 --step-size 200 --rate 0.02",
    }
    for name in project["workflows"][workflow][1:]:
        line = steps[name]["script"][0].removeprefix("python -m guji_pipelines ")
        command(f"{line} {quick.get(name, '')}")
    scores = json.loads(Path(steps[name]["outputs"][0]).read_bytes())["pairs/test.tsv"]
    assert scores["model"]["sacreBLEU"] > 90 > scores["copying"]["sacreBLEU"]
    assert scores["model"]["% names kept"] == 100
