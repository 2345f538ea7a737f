"""Turn text of any size into two files of pieces: one to train on, and one held out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from guji_components.conversion.tables import scriptless, to_codes
from guji_components.folding import CODE_POINTS
from guji_components.grouping import grouped

from ...files import replace_whole

#: About this share of the text is held out, up to about this many characters.
_HELD_OUT_SHARE, _HELD_OUT_MOST = 0.02, 30_000
_BUCKETS = 2**20
#: Characters that are counted or tokenised at a time.
_BLOCK = 500_000
#: A longer line is cut up, so that it can be held out in part.
_LONGEST = 5000
_PIECE = np.uint32


def _bucket(paragraph: str) -> int:
    """A paragraph's copies, in either script, share a bucket and so a side of the split."""
    # Headings such as 漢書 leave nothing to hash, and go in the last bucket, which always trains.
    return (crc32(scriptless(paragraph).encode(errors="replace")) - 1) % _BUCKETS


def _blocks(paragraphs: Iterable[str]) -> Iterator[list[str]]:
    parts = (text[n : n + _LONGEST] for text in paragraphs for n in range(0, len(text), _LONGEST))
    return grouped(parts, len, _BLOCK)


@dataclass(frozen=True)
class Survey:
    #: How often the corpus has each code point.
    counts: NDArray[np.int64]
    #: The last bucket that is held out.
    held_out: int
    #: Changes when the text does.
    checksum: int

    @classmethod
    def of(cls, paragraphs: Iterable[str]) -> "Survey":
        counts, sizes, checksum = np.zeros(CODE_POINTS, np.int64), np.zeros(_BUCKETS, np.int64), 0
        for block in _blocks(paragraphs):
            codes = to_codes("\n".join(block))
            counts += np.bincount(codes, minlength=CODE_POINTS)
            checksum = crc32(codes.data, checksum)
            np.add.at(sizes, list(map(_bucket, block)), list(map(len, block)))
        used = np.flatnonzero(sizes)
        if len(used) < 2:
            raise ValueError("the corpus needs two or more different lines, as some are held out")
        wanted = min(_HELD_OUT_SHARE * sizes.sum(), _HELD_OUT_MOST)
        return cls(counts, int(min(sizes.cumsum().searchsorted(wanted), used[-2])), checksum)


def separator_of(tokenizer: Any) -> int:
    return tokenizer.eos_token_id if tokenizer.sep_token is None else tokenizer.sep_token_id


def write_pieces(paragraphs: Iterable[str], survey: Survey, tokenizer: Any, folder: Path) -> None:
    """Write each paragraph's pieces, and a separator after them."""
    separator = separator_of(tokenizer)
    options = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
    with replace_whole(folder / "train") as train, replace_whole(folder / "held-out") as held_out:
        for block in _blocks(paragraphs):
            # A text that mentions [MASK] or </s> means those letters.
            encoded = tokenizer(
                block, add_special_tokens=False, split_special_tokens=True, **options
            )
            for paragraph, ids in zip(block, encoded["input_ids"], strict=True):
                file = held_out if _bucket(paragraph) <= survey.held_out else train
                file.write(np.array([*ids, separator], _PIECE).data)


def read_pieces(path: Path) -> NDArray:
    return np.memmap(path, _PIECE, "r")


def shuffled_windows(
    pieces: NDArray, length: int, count: int, seed: int, first_step: int
) -> Iterator[NDArray[np.int64]]:
    """Yield `count` windows for each step. Every epoch cuts the text at other places."""
    per_epoch = -(-len(pieces) // length)
    epoch, skipped = divmod(first_step * count, per_epoch)
    starts = np.zeros(0, np.int64)
    while True:
        while len(starts) < count:
            rng = np.random.default_rng([seed, epoch])
            fresh = rng.permutation(per_epoch) * length + rng.integers(length)
            starts, epoch, skipped = np.append(starts, fresh[skipped:]), epoch + 1, 0
        yield pieces[(starts[:count, None] + np.arange(length)) % len(pieces)].astype(np.int64)
        starts = starts[count:]
