"""Translate with a fine-tuned GPT. It reads a sentence and a separator, and writes on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from guji_components.conversion.converter import convert
from guji_components.devices import autocast, best_device
from guji_components.grouping import grouped
from guji_components.transformer.checkpoints import fetching, longest_input, quiet, script_of

from ..pretraining.continued.corpus import separator_of
from .symbols import STAND_INS
from .translator import longest_answer

#: Characters that occur in little but names, and so get copied. Both scripts write them alike.
_COPIED = "琮璋琰瑾璠珣瓘玠琬璩瑀璘珪琨瑗璟珙琦瑄璨昉昱晟暹頠勰邕郃羕弇邳鄯郢郯"
#: Source characters in a batch.
_BATCH = 400


def encode(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """Give each text's pieces, and the separator."""
    options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return [
        [*ids, separator_of(tokenizer)] for ids in tokenizer(list(texts), **options)["input_ids"]
    ]


class GptEngine:
    def __init__(self, folder: Path, beam: int) -> None:
        with fetching(str(folder), "one that `guji translation train` wrote"):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._model = AutoModelForCausalLM.from_pretrained(folder).to(best_device())
        self._beam, self._known = beam, dict[str, bool]()
        self._traditional = script_of("", self._model.config) == "traditional"
        self._copied = [
            one for one in _COPIED if convert(one, "simplified") == one and self.knows(one)
        ]

    def knows(self, character: str) -> bool:
        if character not in self._known:
            own = convert(character, "traditional") if self._traditional else character
            ids = encode(self._tokenizer, [own])[0][:-1]
            self._known[character] = bool(ids) and self._tokenizer.unk_token_id not in ids
        return self._known[character]

    def __call__(self, sources: Sequence[str]) -> list[list[str]]:
        answers = {}
        for batch in grouped(sorted(sources, key=len), len, _BATCH):
            swaps = [self._swaps(source) for source in batch]
            shown = [one.translate(swap) for one, swap in zip(batch, swaps, strict=True)]
            if self._traditional:
                shown = [convert(one, "traditional") for one in shown]
            for source, swap, made in zip(batch, swaps, self._generate(shown), strict=True):
                made = [convert(one, "simplified") for one in made] if self._traditional else made
                back = {value: key for key, value in swap.items()}
                answers[source] = [one.translate(back) for one in made]
        return [answers[source] for source in sources]

    def _swaps(self, source: str) -> dict[int, int]:
        """Give each stand-in a character that the model knows and the sentence lacks."""
        free = (ord(one) for one in self._copied if one not in source)
        return dict(zip((ord(one) for one in STAND_INS if one in source), free, strict=False))

    def _generate(self, sources: list[str]) -> list[list[str]]:
        tokenizer, separator = self._tokenizer, separator_of(self._tokenizer)
        prompts = encode(tokenizer, sources)
        width = max(map(len, prompts))
        room = min(longest_answer(width), longest_input(self._model) - width)
        if room < 1:
            return [[] for _ in sources]
        ids = [[separator] * (width - len(one)) + one for one in prompts]
        mask = [[0] * (width - len(one)) + [1] * len(one) for one in prompts]
        with torch.inference_mode(), autocast(self._model.device), quiet():
            made = self._model.generate(
                torch.tensor(ids, device=self._model.device),
                attention_mask=torch.tensor(mask, device=self._model.device),
                do_sample=False,
                num_beams=self._beam,
                num_return_sequences=self._beam,
                max_new_tokens=room,
                eos_token_id=separator,
                pad_token_id=separator,
                suppress_tokens=[one for one in tokenizer.all_special_ids if one != separator],
            )[:, width:].view(len(sources), self._beam, -1)
        # An answer that never reached its separator was cut off.
        whole = ([one for one in beam if separator in one] for beam in made.tolist())
        texts = (tokenizer.batch_decode(beam, skip_special_tokens=True) for beam in whole)
        return [["".join(one.replace("##", "").split()) for one in beam] for beam in texts]
