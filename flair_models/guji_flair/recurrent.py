"""An LSTM in both directions, for sequences that lie one after another in a matrix."""

import torch
from torch import Tensor, nn


def places(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Return the place of each row in its sequence, and the number of that sequence."""
    lanes = torch.repeat_interleave(lengths)
    starts = lengths.cumsum(0) - lengths
    return torch.arange(len(lanes), device=lengths.device) - starts[lanes], lanes


def padded(rows: Tensor, steps: Tensor, lanes: Tensor, spare: int = 0) -> Tensor:
    """Lay the rows out as (time, lane, ...), with zeros where there is none."""
    shape = int(steps.max()) + 1, int(lanes[-1]) + 1 + spare, *rows.shape[1:]
    return rows.new_zeros(shape).index_put_((steps, lanes), rows)


class BiLSTM(nn.Module):
    """Each direction has its padding last, as torch's packed sequences are slow on a CPU."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.onward, self.back = nn.LSTM(width, hidden), nn.LSTM(width, hidden)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        steps, lanes = places(lengths)
        # torch compiles an LSTM for each shape, so large batches are rounded up to a few sizes.
        spare = -len(lengths) % 2 ** max(len(lengths).bit_length() - 3, 0)
        halves = []
        for rnn, order in (self.onward, steps), (self.back, lengths[lanes] - 1 - steps):
            states = rnn(padded(rows, order, lanes, spare))[0].flatten(0, 1)
            halves.append(states.index_select(0, order * (len(lengths) + spare) + lanes))
        return torch.cat(halves, 1)
