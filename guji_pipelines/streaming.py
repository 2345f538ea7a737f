"""Annotate any amount of text on all cores, or on a Ray cluster, in order and in flat memory."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from spacy.language import Language
from spacy.pipeline import TrainablePipe

from guji_components.extras import require
from guji_components.grouping import grouped

from .formats.output import WRITERS
from .formats.paragraphs import Paragraph
from .task import Task

#: A worker takes this many characters at a time.
_CHUNK = 16_000
#: spaCy never forgets a word, so a pipeline that has seen this many is loaded afresh.
_MOST_WORDS = 300_000

#: A format, and the paragraphs to write in it.
Chunk = tuple[str, list[Paragraph]]
pipeline_of = lru_cache(maxsize=1)(Task.load)


def _runs_on_torch(nlp: Language) -> bool:
    models = (pipe.model for _, pipe in nlp.pipeline if isinstance(pipe, TrainablePipe))
    own = (getattr(pipe, "runs_on_torch", False) for _, pipe in nlp.pipeline)
    return any("extra" in node.attrs for model in models for node in model.walk()) or any(own)


def _render(task: Task, format_: str, paragraphs: list[Paragraph]) -> bytes:
    nlp = pipeline_of(task)
    output = WRITERS[format_](task.annotate(nlp, paragraphs))
    if len(nlp.vocab) > _MOST_WORDS:
        pipeline_of.cache_clear()
    return output


def chunks_of(paragraphs: Iterable[Paragraph], format_: str) -> Iterator[Chunk]:
    return ((format_, some) for some in grouped(paragraphs, lambda one: one.size, _CHUNK))


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end when it ends, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


@contextmanager
def _on_ray(address: str) -> Iterator[tuple[Callable[..., Future], int]]:
    require("ray", "--ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        # Ray itself would try a wrong address for many minutes.
        if (url := urlsplit(address if "//" in address else f"//{address}")).port:
            socket.create_connection((url.hostname, url.port), 10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError) as error:
        raise OSError(f"cannot reach the Ray cluster at {address}: {error}") from None
    # Ray runs a chunk again if its worker dies.
    remote: Any = ray.remote(max_retries=5)(_render)  # type: ignore[call-overload]
    try:
        cores = int(ray.cluster_resources().get("CPU", 1))
        # Ray prints its warnings, which must not land in the output.
        with redirect_stdout(sys.stderr):
            yield lambda *arguments: remote.remote(*arguments).future(), cores
    except ray.exceptions.RayError as error:
        raise OSError(f"the Ray cluster failed: {getattr(error, 'cause', error)}") from None
    finally:
        ray.shutdown()


@contextmanager
def _on_processes(workers: int) -> Iterator[tuple[Callable[..., Future], int]]:
    # A forked worker has the pipeline already. Only Linux forks safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(workers, context, _start_worker)
    try:
        yield lambda *arguments: pool.submit(_render, *arguments), workers
    finally:
        pool.shutdown(cancel_futures=True)


def render[Key](
    task: Task,
    jobs: Iterable[tuple[Key, Chunk | None]],
    workers: int | None,
    ray: str | None = None,
) -> Iterator[tuple[Key, bytes]]:
    """Yield each job's key with its output, in order. Close the iterator to stop the workers."""
    # torch uses every core by itself, and its threads and CUDA do not survive a fork.
    workers = 1 if _runs_on_torch(pipeline_of(task)) else workers or os.process_cpu_count() or 1
    jobs, ahead, size = iter(jobs), [], 0
    # Short input starts no more workers than it has chunks.
    while size < workers * _CHUNK and (job := next(jobs, None)):
        ahead.append(job)
        size += min(sum(one.size for one in job[1][1]), _CHUNK) if job[1] else 0
    workers = min(workers, -(-size // _CHUNK))
    jobs = chain(ahead, jobs)
    if workers < 2 and not ray:
        yield from ((key, _render(task, *chunk) if chunk else b"") for key, chunk in jobs)
        return
    with _on_ray(ray) if ray else _on_processes(workers) as (submit, workers):
        pending: deque[tuple[Key, Future | None]] = deque()

        def first() -> tuple[Key, bytes]:
            key, future = pending.popleft()
            return key, future.result() if future else b""

        for key, chunk in jobs:
            pending.append((key, submit(task, *chunk) if chunk else None))
            if len(pending) > 8 * workers:
                yield first()
        while pending:
            yield first()
