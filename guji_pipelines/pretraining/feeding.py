"""Make batches in threads, ahead of the step that needs them."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import torch

from guji_components.compact.vocabulary import Vocabulary

from .batches import Batch, Sampler

#: A GPU gets through the compact encoder's batches as fast as this many threads make them.
_THREADS = 8


def feed(
    samplers: Sequence[Sampler], vocabulary: Vocabulary, done: int, device: torch.device
) -> Generator[list[Batch], None, None]:
    """Yield the batches of every step after the first `done`. Threads do not change them."""
    for sampler in samplers:
        for _ in range(done):
            sampler.take()
    on_gpu = device.type == "cuda"
    threads = _THREADS if on_gpu else 1

    def make(step: int, taken: Future) -> list[Batch]:
        pairs = zip(samplers, taken.result(), strict=True)
        batches = [sampler.batch(step, vocabulary, own) for sampler, own in pairs]
        return [one.map(torch.Tensor.pin_memory) for one in batches] if on_gpu else batches

    waiting: deque[Future] = deque()
    with ThreadPoolExecutor(1) as in_order, ThreadPoolExecutor(threads) as pool:
        for step in count(done):
            taken = in_order.submit(lambda: [sampler.take() for sampler in samplers])
            waiting.append(pool.submit(make, step, taken))
            if len(waiting) > 3 * threads:
                batches = waiting.popleft().result()
                yield [one.map(lambda x: x.to(device, non_blocking=True)) for one in batches]
