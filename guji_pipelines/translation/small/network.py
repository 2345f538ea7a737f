"""A small T5, set up to learn from one or two passes over its pairs."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import T5Config, T5ForConditionalGeneration

from guji_flair.muon import Muon

from ..symbols import Symbols

_ADDED = "added.safetensors"


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: int = 256
    heads: int = 4
    encoder_layers: int = 4
    decoder_layers: int = 2
    characters: int = 4000
    words: int = 2000
    bigrams: int = 64_000


class Network(nn.Module):
    """Each source character also gets a vector for the bigram that it starts, and one for how
    full a translation is wanted. The first is memory that costs no arithmetic."""

    def __init__(self, t5: T5ForConditionalGeneration, bigrams: int) -> None:
        super().__init__()
        self.t5 = t5
        self.bigrams = nn.Embedding.from_pretrained(
            torch.zeros(bigrams, t5.model_dim), freeze=False, sparse=True
        )
        self.fullness = nn.Parameter(torch.zeros(t5.model_dim))

    def forward(self, sources: Tensor, bigrams: Tensor, fullness: Tensor) -> Tensor:
        own = self.t5.shared(sources) + self.bigrams(bigrams)
        return own + fullness[:, None, None] * self.fullness

    def save(self, folder: Path) -> None:
        self.t5.save_pretrained(folder)
        save_file({"bigrams": self.bigrams.weight, "fullness": self.fullness}, folder / _ADDED)

    @classmethod
    def load(cls, folder: Path) -> "Network":
        added = load_file(folder / _ADDED)
        network = cls(T5ForConditionalGeneration.from_pretrained(folder), len(added["bigrams"]))
        network.bigrams.weight.data, network.fullness.data = added["bigrams"], added["fullness"]
        return network


@torch.no_grad()
def build(symbols: Symbols, shape: Shape) -> Network:
    config = T5Config(
        vocab_size=len(symbols.all),
        d_model=shape.width,
        d_kv=shape.width // shape.heads,
        d_ff=3 * shape.width,
        num_heads=shape.heads,
        num_layers=shape.encoder_layers,
        num_decoder_layers=shape.decoder_layers,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    model = T5ForConditionalGeneration(config)
    # A word starts out like its parts.
    table, ids = model.shared.weight, {symbol: id_ for id_, symbol in enumerate(symbols.all)}
    for left, right in symbols.merges:
        word = ids[left + right]
        table[word] = (table[word] + table[ids[left]] + table[ids[right]]) / 3**0.5
    # Each head starts out looking near by, the first ones nearest.
    distances = torch.arange(-128, 129)
    slopes = 2 ** -torch.linspace(0, 5, shape.heads)
    for stack in (model.encoder, model.decoder):
        attention = stack.block[0].layer[0].SelfAttention
        buckets = attention._relative_position_bucket(distances, not attention.is_decoder)
        for bucket in buckets.unique():
            nearest = distances[buckets == bucket].abs().min()
            attention.relative_attention_bias.weight[bucket] = (-nearest * slopes).clamp(min=-8)
    # The decoder starts out copying what it attends to.
    for block in model.decoder.block:
        attention = block.layer[1].EncDecAttention
        attention.o.weight.copy_(attention.v.weight.T)
    return Network(model, len(symbols.bigrams))


def make_optimisers(network: Network, rate: float) -> dict[str, torch.optim.Optimizer]:
    named = dict(network.t5.named_parameters())
    tables = [named.pop(n) for n in list(named) if n.startswith("shared") or "attention_bias" in n]
    # T5 does not scale its attention scores: its query weights are that much smaller instead.
    queries = [named.pop(name) for name in list(named) if name.endswith(".q.weight")]
    matrices = [one for one in named.values() if one.dim() == 2]
    gains = [one for one in named.values() if one.dim() == 1]
    groups = [
        {"params": [*tables, network.fullness], "lr": 5 * rate},
        {"params": gains, "lr": rate / 2},
    ]
    return {
        "matrices": Muon(matrices, rate, 0.02),
        "queries": Muon(queries, rate / 8, 0.16),
        "bigrams": torch.optim.Adagrad(network.bigrams.parameters(), 30 * rate),
        "rest": torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True),
    }
