"""The layers of a Hugging Face encoder, frozen or fine-tuned."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..compute import autocast, by_length
from ..storage import Location
from .base import Features, Words

#: No more of a word's pieces are read.
_PIECES = 12
_BATCH = 2048


class Transformer(Features):
    """A word's vector is its first piece's, in each of `layers`. Layer 0 is the embeddings."""

    kind = "transformer"

    def __init__(
        self,
        config: dict[str, Any],
        tokenizer: str,
        unknown: int,
        layers: Sequence[int],
        fine_tune: bool,
        *,
        encoder: Any = None,
    ) -> None:
        from tokenizers import Tokenizer
        from transformers import AutoConfig, AutoModel

        super().__init__()
        self.encoder = encoder or AutoModel.from_config(AutoConfig.for_model(**config))
        self.depth = self.encoder.config.num_hidden_layers
        if not layers or any(not -self.depth - 1 <= layer <= self.depth for layer in layers):
            raise ValueError(f"the encoder's layers are 0 to {self.depth}, not {list(layers)}")
        self.settings = {"config": config, "tokenizer": tokenizer, "unknown": unknown}
        self.settings |= {"layers": list(layers), "fine_tune": fine_tune}
        self.width = len(layers) * self.encoder.config.hidden_size
        self.encoder.requires_grad_(fine_tune).eval()
        # A few thousand words move few of these rows, and they are up to two thirds of the weights.
        self.encoder.get_input_embeddings().requires_grad_(False)

        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        sample = self._tokenizer.encode("a")
        inner = [place for place, flag in enumerate(sample.special_tokens_mask) if not flag]
        self._before, self._after = sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
        self._window = min(getattr(self.encoder.config, "max_position_embeddings", 512), 512) - 4

    @classmethod
    def open(
        cls, name: Location, layers: Sequence[int] | None = (-1,), fine_tune: bool = False
    ) -> Self:
        """Take an encoder by its hub name or its folder. `layers` None means all."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        # Dropout keeps attention off the fast kernel.
        config.attention_probs_dropout_prob = 0.0
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        encoder = AutoModel.from_pretrained(name, config=config)
        described = {k: v for k, v in config.to_diff_dict().items() if not k.startswith("_")}
        pieces, unknown = tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id or 0
        layers = range(config.num_hidden_layers + 1) if layers is None else layers
        return cls(described, pieces, unknown, layers, fine_tune, encoder=encoder)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.settings["fine_tune"])

    def _windows(self, words: Words) -> Iterator[tuple[list[int], list[int]]]:
        """Yield ids that the encoder has room for, and the place of each word's first piece."""
        encoded = self._tokenizer.encode(
            list(words), is_pretokenized=True, add_special_tokens=False
        )
        pieces: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoded.ids, encoded.word_ids, strict=True):
            pieces[word].append(piece)
        ids, firsts = list(self._before), list[int]()
        for some in pieces:
            some = some[:_PIECES] or [self.settings["unknown"]]
            if len(ids) + len(some) > self._window:
                yield ids + self._after, firsts
                ids, firsts = list(self._before), []
            firsts.append(len(ids))
            ids += some
        yield ids + self._after, firsts

    def compute(self, sentences: Sequence[Words]) -> Tensor:
        windows = [window for words in sentences for window in self._windows(words)]
        rows: dict[int, Tensor] = {}
        for batch in by_length([len(ids) for ids, _ in windows], _BATCH):
            ids = pad_sequence([torch.tensor(windows[n][0]) for n in batch], True, -1)
            ids = ids.to(self.device)
            with autocast(self.device):
                read = self.encoder(
                    ids.clamp(min=0), attention_mask=ids >= 0, output_hidden_states=True
                )
            states = torch.cat([read.hidden_states[n] for n in self.settings["layers"]], 2)
            lanes = [lane for lane, n in enumerate(batch) for _ in windows[n][1]]
            firsts = states[lanes, [first for n in batch for first in windows[n][1]]]
            rows.update(zip(batch, firsts.split([len(windows[n][1]) for n in batch]), strict=True))
        return torch.cat([rows[n] for n in range(len(windows))])
