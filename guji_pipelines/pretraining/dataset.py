"""A corpus as arrays, with one row for each content unit."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

_TARGET = "target_"


@dataclass
class Dataset:
    #: As in `guji_components.view.View`.
    codes: NDArray[np.int32]
    context: NDArray[np.uint8]
    first: NDArray[np.bool_]
    #: For each head that the corpus teaches, the classes that it allows at each unit.
    targets: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    #: A teacher's chance of each class of the head `words`, at each unit.
    taught: NDArray[np.float16] | None = None

    def save(self, file: Path | BinaryIO) -> None:
        arrays: dict = {_TARGET + head: allowed for head, allowed in self.targets.items()}
        if self.taught is not None:
            arrays["taught"] = self.taught
        np.savez(file, codes=self.codes, context=self.context, first=self.first, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        with np.load(path) as arrays:
            heads = [name.removeprefix(_TARGET) for name in arrays if name.startswith(_TARGET)]
            targets = {head: arrays[_TARGET + head] for head in heads}
            return cls(
                arrays["codes"], arrays["context"], arrays["first"], targets, arrays.get("taught")
            )
