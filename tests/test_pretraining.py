"""Making a Guji model: the three corpora, and continued pretraining."""

import json
import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from samples import PUNCTUATED, messy_texts
from tiny import PIECES, write_model
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from guji_components.conversion.tables import scriptless, simplified_forms, traditional_forms
from guji_pipelines.conversion import convert
from guji_pipelines.corpora.scripts import clean, write_scripts
from guji_pipelines.pretraining.continued.corpus import Survey, shuffled_windows
from guji_pipelines.pretraining.continued.objectives import IGNORED, Loss, masked_task
from guji_pipelines.pretraining.continued.settings import Settings
from guji_pipelines.pretraining.continued.windows import pretrain

ODD = "□□〇𰀀\ue000“見”"
CLAUSES = [*"".join(PUNCTUATED).split("。"), ODD]
LINES = ["。".join(random.Random(n).sample(CLAUSES, 3)) for n in range(200)]


def settings(folder, kind="bert", **changes):
    model = str(write_model(folder / "start", kind))
    return replace(Settings(model=model, steps=6, length=16, batch_size=6, rate=0.01), **changes)


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_cleaning_keeps_the_text_and_its_marks():
    dirty = "\u3000<p>子曰：\u200b「學★ 而&KR0001;習\ue000<之>」</p> Dr  Li\0"
    assert clean(dirty) == "子曰：「學而□習□之」Dr Li"
    assert clean('<a title="史記">一九○八年</a><!-- x -->○──馬可‧波羅') == "一九〇八年──馬可‧波羅"
    assert clean("&ldquo;&#23398;&rdquo;有⿰木⿱土口焉") == "“学”有□焉"
    for text in messy_texts(300):
        assert clean(clean(text)) == clean(text) and len(clean(text).splitlines()) <= 1


def test_each_passage_is_written_once_in_each_script(tmp_path):
    works = [["其後，張良至。", "page 1", "乾為天"], ["其后张良至", "咸通三年范氏征南"]]
    assert write_scripts(works, tmp_path) == {"kept": 3, "repeated": 1, "empty": 1}
    traditional, simplified, mixed = (
        (tmp_path / f"{name}.txt").read_text("utf-8").split()
        for name in ("traditional", "simplified", "mixed")
    )
    assert traditional == ["其後，張良至。", "乾為天", "咸通三年范氏征南"] == mixed[:3]
    assert simplified == ["其后，张良至。", "乾为天", "咸通三年范氏征南"] == mixed[3:]


def test_both_copies_of_a_passage_fall_on_one_side_of_the_split():
    texts = [*simplified_forms(), *traditional_forms(), "土地乾燥", "瞭解", *LINES]
    copies = convert("\n".join(texts), "mixed").split("\n")
    assert list(map(scriptless, copies[::2])) == list(map(scriptless, copies[1::2]))


def test_an_epoch_covers_the_text_and_can_be_joined_at_any_step():
    def steps(first):
        return np.stack(list(islice(shuffled_windows(np.arange(95), 10, 4, 1, first), 9 - first)))

    assert set(steps(0).reshape(-1, 10)[:10].ravel()) == set(range(95))
    assert np.array_equal(steps(0)[4:], steps(4))


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_loss_is_that_of_transformers(tmp_path, kind):
    folder = write_model(tmp_path / "model", kind)
    model, rng = AutoModelForMaskedLM.from_pretrained(folder), np.random.default_rng(0)
    task = masked_task(
        rng.integers(3, 20, (4, 20)), AutoTokenizer.from_pretrained(folder), 0.2, rng
    )
    ids, labels = map(torch.from_numpy, task)
    assert (labels != IGNORED).sum() == 16 and not (abs(labels) < 5).any()
    torch.testing.assert_close(Loss(model)(ids, labels) / 16, model(ids, labels=labels).loss)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
def test_a_model_learns_its_corpus_and_the_characters_that_it_lacked(tmp_path, kind):
    pretrain(settings(tmp_path, kind, steps=80), lambda: LINES, tmp_path / "new")
    record = json.loads((tmp_path / "new/pretraining.json").read_text("utf-8"))
    assert record["masked"] == (kind != "gpt2")
    assert record["perplexity"] < 0.8 * record["perplexity_before"]
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "new")
    assert tokenizer.tokenize(ODD + LINES[0]) == list(ODD + LINES[0])
    loader = AutoModelForMaskedLM if record["masked"] else AutoModelForCausalLM
    model = loader.from_pretrained(tmp_path / "new")
    assert model(torch.tensor([tokenizer.encode(ODD)])).logits.shape[2] == len(tokenizer)
    assert model.config.guji_script == "traditional"


def test_a_new_character_starts_from_its_variant(tmp_path):
    pretrain(settings(tmp_path, rate=0), lambda: LINES, tmp_path / "new")
    rows = AutoTokenizer.from_pretrained(tmp_path / "new").convert_tokens_to_ids([*"見见項"])
    new, old, other = weights(tmp_path / "new")["bert.embeddings.word_embeddings.weight"][rows]
    assert new.equal(old) and not new.equal(other)


def test_new_pieces_take_no_id_from_a_vocabulary_with_repeated_lines(tmp_path):
    model = write_model(tmp_path / "gaps", pieces=[*PIECES, *"三月天地"])
    pretrain(settings(tmp_path, model=str(model)), lambda: LINES, tmp_path / "new")
    old, new = (AutoTokenizer.from_pretrained(one).get_vocab() for one in (model, tmp_path / "new"))
    assert old.items() <= new.items() and sorted(new.values()) == list(range(len(new)))


def test_part_of_one_long_line_is_held_out_and_no_bare_heading():
    text = "".join(random.Random(0).choices("天地玄黃", k=300_000))
    assert Survey.of([text, "漢書"]).held_out < 2**20 // 10


def test_a_run_that_diverged_leaves_its_folder_free(tmp_path):
    own = settings(tmp_path)
    with pytest.raises(ValueError, match="diverged"):
        pretrain(replace(own, rate=1e6), lambda: LINES, tmp_path / "new")
    pretrain(own, lambda: LINES, tmp_path / "new")
    assert (tmp_path / "new/model.safetensors").exists()


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    own = settings(tmp_path)

    def interrupt(line):
        if line.startswith("step 3/"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pretrain(own, lambda: LINES, tmp_path / "resumed", minutes=0, report=interrupt)
    with pytest.raises(ValueError, match="another text"):
        pretrain(own, lambda: LINES[1:], tmp_path / "resumed")
    log = []
    pretrain(own, lambda: LINES, tmp_path / "resumed", report=log.append)
    pretrain(own, lambda: LINES, tmp_path / "whole")
    assert "resuming after step 3" in log
    resumed, whole = weights(tmp_path / "resumed"), weights(tmp_path / "whole")
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    with pytest.raises(ValueError, match="already exists"):
        pretrain(own, lambda: LINES, tmp_path / "whole")


def test_two_processes_train_as_one_does(tmp_path, python):
    own = settings(tmp_path, steps=30, dropout=0.0, batch_size=5)
    pretrain(own, lambda: LINES, tmp_path / "one")
    (tmp_path / "books").mkdir()
    (tmp_path / "books/a.txt").write_text("\r\n".join(LINES), "utf-16", newline="")
    launch = "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"
    options = "--steps 30 --length 16 --batch-size 5 --rate 0.01 --dropout 0 --pieces-at-once 32"
    command = f"--nproc-per-node 2 -m -- guji_pipelines pretrain books -m start -o two {options}"
    assert python(*launch, *command.split()).stdout.count(b"wrote two") == 1
    start = weights(tmp_path / "start")
    name = "bert.encoder.layer.0.output.dense.weight"
    one, two = (weights(tmp_path / folder)[name] - start[name] for folder in ("one", "two"))
    assert (one - two).norm() < 0.1 * one.norm()


@pytest.mark.parametrize(
    ("lines", "changes", "message"),
    [(["天地", "天地"], {}, "two or more"), (LINES, {"length": 113}, "at most 112")],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, lines, changes, message):
    with pytest.raises(ValueError, match=message):
        pretrain(settings(tmp_path, "roberta", **changes), lambda: lines, tmp_path / "new")
    assert not (tmp_path / "new").exists()
