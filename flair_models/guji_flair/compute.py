"""Where models run, in what precision, and in what batches."""

from collections.abc import Iterator, Sequence

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_type(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware works faster in it."""
    if device.type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        faster = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if faster else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_type(device) == torch.bfloat16)


def by_length(lengths: Sequence[float], size: float) -> Iterator[list[int]]:
    """Yield the places of items of like length, about `size` in all with their padding."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and lengths[place] * (len(batch) + 1) > size:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def rate_at(progress: float, warmup: float, decay: float) -> float:
    """Rise over the first `warmup` of a run, and fall to nothing over its last `decay`."""
    return max(min(progress / warmup, 1, (1 - progress) / decay), 0.01)
