"""The int8 encoder against the torch module that it was exported from."""

import numpy as np
import pytest
import srsly
import torch
from samples import PUNCTUATED

from guji_components.compact.export import export, restore
from guji_components.compact.module import CompactEncoder
from guji_components.compact.runtime import Int8Encoder
from guji_components.compact.shape import Shape
from guji_components.compact.vocabulary import Vocabulary
from guji_components.units import read_units
from guji_components.vectors import FORMAT
from guji_components.view import View

SHAPE = Shape(width=32, hidden=64, output=16, ngram_width=8, kernel=3, dilations=[1, 2, 4])
VIEW = View.of([read_units("".join(PUNCTUATED) * 40)[1], read_units(PUNCTUATED[0])[1]])


@pytest.fixture(scope="module")
def encoders():
    torch.manual_seed(0)
    vocabulary = Vocabulary.count(VIEW.codes, VIEW.first, characters=60, ngrams=100)
    module = CompactEncoder(SHAPE, vocabulary)
    for block in module.blocks:
        torch.nn.init.normal_(block.down.weight, std=0.1)
    ids = vocabulary.lookup(VIEW.codes)
    features, _ = vocabulary.features(ids, VIEW.context, VIEW.first, SHAPE.gap)
    int8 = Int8Encoder(threads=1)
    int8.fill(SHAPE, vocabulary, export(module, features))
    return module, int8


def test_int8_matches_torch(encoders):
    module, int8 = encoders
    features, places = int8.features(VIEW)
    expected = module(torch.from_numpy(features)).detach().numpy()[places]
    assert np.abs(int8.run(features)[places] - expected).mean() < 0.05 * np.abs(expected).mean()


def test_paragraphs_do_not_see_each_other(encoders):
    _, int8 = encoders
    texts = [read_units(text)[1] for text in ("天", *PUNCTUATED, "。", "地。\n人")]
    alone = np.concatenate([int8.encode(View.of([one]), SHAPE.output) for one in texts])
    assert np.array_equal(int8.encode(View.of(texts), SHAPE.output), alone)


def test_windows_change_nothing(encoders):
    _, int8 = encoders
    features, places = int8.features(VIEW)
    whole = int8.run(features)[places].astype(np.float16)
    assert np.array_equal(int8.encode(VIEW, SHAPE.output)[VIEW.index], whole)


def test_training_can_go_on_from_an_export(encoders):
    module, int8 = encoders
    restored = restore(int8.weights())
    assert restored.keys() == module.state_dict().keys()
    for name, weight in module.state_dict().items():
        assert np.allclose(restored[name], weight, atol=0.01), name


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer guji-pipelines"):
        Int8Encoder(threads=1).from_bytes(srsly.msgpack_dumps({"format": FORMAT + 1}))
