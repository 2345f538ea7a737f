"""Give each document one vector. A long one is read in chunks, whose vectors are averaged."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from guji_components.grouping import grouped

Vectors = NDArray[np.float32]
ENGLISH = "sentence-transformers/all-mpnet-base-v2"
QUICK = "sentence-transformers/all-MiniLM-L6-v2"
STUDY = "google-bert/bert-base-uncased"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ALTERNATIVES = f"{ENGLISH}; {MULTILINGUAL}"
#: Pieces in a batch, and characters that are tokenised at a time.
_BATCH, _BLOCK = 4096, 1_000_000


def word2vec(words: Sequence[Sequence[str]], seed: int) -> Vectors:
    """Train on the documents themselves, and take the mean of each one's words."""
    from gensim.models import Word2Vec

    # gensim reads no more of a sentence than this.
    parts = [one[start : start + 10_000] for one in words for start in range(0, len(one), 10_000)]
    epochs = min(max(2_000_000 // sum(map(len, words)), 5), 40)
    model = Word2Vec(parts, min_count=1, sg=1, epochs=epochs, workers=1, seed=seed)
    zeros = np.zeros(model.vector_size, np.float32)
    return np.stack([model.wv.get_mean_vector(one) if one else zeros for one in words])


class HubEncoder:
    """A sentence encoder pools as it was trained to. Any other takes its second-to-last layer."""

    @staticmethod
    def check(name: str) -> None:
        from transformers import AutoConfig

        from guji_components.transformer.checkpoints import fetching

        with fetching(name, _ALTERNATIVES):
            AutoConfig.from_pretrained(name)

    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        from guji_components.devices import best_device
        from guji_components.transformer.checkpoints import (
            fetching,
            load_weights,
            longest_input,
            sentence_files,
        )

        from .pooling import Pooling

        with fetching(name, _ALTERNATIVES):
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            model = load_weights(AutoModel, name)
        self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).eval()
        self.device = best_device()
        self.model.to(self.device)
        self.pooling = Pooling(sentence_files(name)).to(self.device)
        self.length = min(self.pooling.length, longest_input(model))

    def _chunks(self, texts: list[str]) -> Iterator[tuple[int, list[int]]]:
        """Cut each text into chunks of even length, so that none is a meaningless stub."""
        room = self.length - self.tokenizer.num_special_tokens_to_add()
        marker = self.tokenizer("a", return_special_tokens_mask=True)
        inner = [place for place, flag in enumerate(marker["special_tokens_mask"]) if not flag]
        before, after = marker["input_ids"][: inner[0]], marker["input_ids"][inner[-1] + 1 :]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        for number, ids in enumerate(self.tokenizer(texts, **options)["input_ids"]):
            ids = ids or [self.tokenizer.unk_token_id or 0]
            size = -(-len(ids) // -(-len(ids) // room))
            for start in range(0, len(ids), size):
                yield number, before + ids[start : start + size] + after

    def __call__(self, texts: Sequence[str]) -> Vectors:
        total = sum(map(len, texts))
        with tqdm(total=total, unit_scale=True, delay=2, leave=False, disable=None) as bar:
            return np.concatenate([self._block(one, bar) for one in grouped(texts, len, _BLOCK)])

    def _block(self, texts: list[str], bar: tqdm) -> Vectors:
        chunks = sorted(self._chunks(texts), key=lambda chunk: len(chunk[1]))
        owners, lengths = [number for number, _ in chunks], np.array([len(x) for _, x in chunks])
        share, pooled = sum(map(len, texts)) / lengths.sum(), []
        for batch in grouped((ids for _, ids in chunks), len, _BATCH):
            pooled.append(self._pool(batch))
            bar.update(int(share * sum(map(len, batch))))
        sums = np.zeros((len(texts), pooled[0].shape[1]), np.float32)
        np.add.at(sums, owners, np.concatenate(pooled) * lengths[:, None])
        return (sums / np.bincount(owners, lengths)[:, None]).astype(np.float32)

    def _pool(self, batch: list[list[int]]) -> Vectors:
        import torch

        from guji_components.devices import autocast

        lengths = torch.tensor(list(map(len, batch)), device=self.device)
        mask = torch.arange(len(batch[-1]), device=self.device) < lengths[:, None]
        ids = torch.full(mask.shape, self.tokenizer.pad_token_id or 0, device=self.device)
        ids[mask] = torch.tensor(list(chain(*batch)), device=self.device)
        with torch.inference_mode(), autocast(self.device):
            read = self.model(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True)
            return self.pooling(read.hidden_states, mask).float().cpu().numpy()
