"""The dimensions of a compact encoder."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Shape:
    width: int
    #: The width inside each block's perceptron.
    hidden: int
    #: The width of the vectors that heads read.
    output: int
    ngram_width: int
    kernel: int
    #: One for each block.
    dilations: Sequence[int]

    def __post_init__(self) -> None:
        if self.kernel % 2 == 0:
            raise ValueError(f"kernel must be odd, not {self.kernel}")

    @property
    def gap(self) -> int:
        """How many blanks between two paragraphs keep every convolution from joining them."""
        return max(self.dilations) * (self.kernel // 2)

    @property
    def reach(self) -> int:
        """How many places on each side can change a character's vector."""
        return sum(self.dilations) * (self.kernel // 2)
