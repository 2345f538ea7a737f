"""Convert to and from Flair's own models, whose files are pickles."""

import torch
from flair.data import Dictionary
from flair.embeddings import FlairEmbeddings, StackedEmbeddings, TokenEmbeddings, WordEmbeddings
from flair.models import LanguageModel, SequenceTagger

from .features import WordVectors
from .lm import CharacterLM
from .tagger import Tagger
from .tagger.crf import BARRED, tag_names

_BY_CHARACTER = ("encoder.weight", "decoder.weight", "decoder.bias")


def _dictionary(items: list[str], unknown: bool) -> Dictionary:
    dictionary = Dictionary(add_unk=unknown)
    for item in items:
        dictionary.add_item(item)
    return dictionary


def vectors_from_flair(name: str) -> WordVectors:
    embeddings = WordEmbeddings(name)
    rows = list(embeddings.vocab.values())
    return WordVectors(list(embeddings.vocab), embeddings.embedding.weight.detach().cpu()[rows])


def lm_from_flair(source: str | LanguageModel) -> CharacterLM:
    try:
        embeddings = FlairEmbeddings(source, has_decoder=True)
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"{source} is not a language model, ours or Flair's: {error}") from None
    theirs = embeddings.lm
    if not isinstance(theirs.rnn, torch.nn.LSTM) or theirs.decoder is None:
        raise ValueError(f"{source}: only an LSTM that still has its decoder can be converted")
    rows = {item: row for row, item in enumerate(theirs.dictionary.get_items()) if len(item) == 1}
    if embeddings.is_lower:
        rows |= {one.upper(): row for one, row in rows.items() if len(one.upper()) == 1}
    model = CharacterLM(
        "".join(rows),
        forward=theirs.is_forward_lm,
        # A dictionary that is mostly Chinese characters belongs to a script without spaces.
        spaced=sum("一" <= one <= "鿿" for one in rows) < max(len(rows) / 2, 1),
        hidden=theirs.hidden_size,
        embedding=theirs.embedding_size,
        layers=theirs.nlayers,
        projection=theirs.nout,
    )
    weights = theirs.state_dict()
    weights |= {name: weights[name][[0, *rows.values()]] for name in _BY_CHARACTER}
    model.load_state_dict(weights)
    return model


def lm_to_flair(model: CharacterLM) -> LanguageModel:
    settings = model.settings
    theirs = LanguageModel(
        _dictionary(list(settings["characters"]), unknown=True),
        *(settings[name] for name in ("forward", "hidden", "layers", "embedding", "projection")),
    )
    theirs.load_state_dict(model.state_dict())
    return theirs.eval()


def stacked(tagger: Tagger) -> TokenEmbeddings:
    from .embeddings import FeatureEmbeddings

    parts = [FeatureEmbeddings(features) for features in tagger.features]
    for number, part in enumerate(parts):
        # Flair joins a token's vectors in the order of their names.
        part.name = f"{number:03} {part.name}"
    return StackedEmbeddings(list(parts), overwrite_names=False)


@torch.no_grad()
def tagger_to_flair(tagger: Tagger, label_type: str = "ner") -> SequenceTagger:
    """Return a stock `SequenceTagger` with the same weights."""
    tags = _dictionary(tag_names(tagger.labels), unknown=False)
    theirs = SequenceTagger(
        stacked(tagger),
        tags,
        label_type,
        use_rnn=bool(tagger.hidden),
        hidden_size=tagger.hidden,
        reproject_embeddings=False,
    )
    # Standardising and narrowing are linear, so they fold into the weights that come next.
    layer = tagger.narrow or tagger.output
    first = layer.weight * tagger.gain
    last = first, (shift := layer.bias - first @ tagger.centre)
    if tagger.rnn:
        last = tagger.output.weight, tagger.output.bias
        for rnn, suffix in (tagger.rnn.onward, ""), (tagger.rnn.back, "_reverse"):
            weights = rnn.state_dict()
            inputs = weights["weight_ih_l0"]
            weights["weight_ih_l0"] = inputs @ first
            weights["bias_ih_l0"] = weights["bias_ih_l0"] + inputs @ shift
            for name, weight in weights.items():
                theirs.rnn.get_parameter(name + suffix).copy_(weight)
    # Flair has two more tags, START and STOP, and its transitions are (to, from).
    count, moves = len(tagger.output.bias), tagger.crf.moves.T
    theirs.linear.weight.zero_()[:count] = last[0]
    theirs.linear.bias.fill_(BARRED)[:count] = last[1]
    transitions = theirs.crf.transitions.fill_(BARRED)
    transitions[:count, : count + 1] = moves[:count]
    transitions[count + 1, :count] = moves[count, :count]
    return theirs.eval()
