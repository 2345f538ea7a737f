"""The study's extrinsic check: a language model names the clusters, then files each document."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from sklearn.metrics import accuracy_score, f1_score
from tqdm import tqdm

from .chat import Backend, RefusedError, TooLongError
from .documents import Documents
from .groups import sample
from .run import Run

#: A prompt starts with this many characters of text, and is halved until the model has room.
_ROOM, _LEAST = 24_000, 200
_REFUSAL = re.compile(r"\W*(i'm sorry|sorry|i am sorry|i can(no|')t|i am unable|i'm unable)", re.I)
_THOUGHT = re.compile(r"<think>.*?(</think>|\Z)|\A[^\n]*:\n", re.S)
_COUNTS = ("asked", "cached", "rate_limits", "server_errors", "refusals", "shortened", "malformed")


class Judge:
    def __init__(self, backend: Backend, documents: Documents) -> None:
        self._backend, self._texts = backend, documents.texts
        self._room = _ROOM
        self._counts = Counter[str]()

    def greet(self) -> None:
        """Meet a wrong address, model or key now, and not after the documents are encoded."""
        with suppress(RefusedError, TooLongError):
            self._backend("Say OK.", Counter())

    def check(self, run: Run, most: int, seed: int) -> None:
        """Rename the run's clusters, and score up to `most` documents."""
        self._counts = Counter(dict.fromkeys(_COUNTS, 0))
        for cluster in range(len(run.groups)):
            run.names[cluster] = (
                self._name(run.groups.members(cluster).tolist()) or run.names[cluster]
            )
        asked = tqdm(sample(len(self._texts), most, seed), delay=2, leave=False, disable=None)
        answers = ((self._file(self._texts[n], run.names), run.groups.labels[n]) for n in asked)
        pairs = [pair for pair in answers if pair[0] is not None]
        run.scores["model_answers"] = {"scored": len(pairs), **self._counts}
        if pairs:
            filed, found = zip(*pairs, strict=True)
            run.scores["model_accuracy"] = float(accuracy_score(filed, found))
            run.scores["model_f1"] = float(f1_score(filed, found, average="macro"))

    def _ask(self, prompt: Callable[[int], str], size: int) -> str | None:
        """Return nothing for a refusal. `prompt` takes how many of the `size` characters fit."""
        while True:
            try:
                answer = _THOUGHT.sub("", self._backend(prompt(self._room), self._counts)).strip()
                if _REFUSAL.match(answer.replace("’", "'")):
                    raise RefusedError
            except RefusedError:
                self._counts["refusals"] += 1
                return None
            except TooLongError:
                self._room = min(self._room, size) // 2
                if self._room < _LEAST:
                    raise ValueError("the language model's context is too short for this") from None
            else:
                self._counts["shortened"] += size > self._room
                return answer

    def _name(self, members: list[int]) -> str | None:
        def prompt(room: int) -> str:
            # A cluster that is too long gives the starts of its most typical documents.
            each = room if size <= room else max(room // len(members), min(_LEAST, room // 2))
            shown = members if size <= room else members[: room // each]
            listed = "\n".join(f"- {' '.join(self._texts[n][:each].split())}" for n in shown)
            return (
                f"Texts:\n{listed}\n\nName the topic that these texts share, in at most five words."
            )

        size = sum(len(self._texts[n]) for n in members)
        if (answer := self._ask(prompt, size)) is None:
            return None
        self._counts["malformed"] += not (name := answer.partition("\n")[0].strip("\"'*#. ")[:80])
        return name

    def _file(self, text: str, names: list[str]) -> int | None:
        topics = "\n".join(f"{number}. {name}" for number, name in enumerate(names, 1))
        question = (
            f"Topics:\n{topics}\n\nWhich topic fits the text best? Answer with its number only."
        )
        answer = self._ask(lambda room: f"Text:\n{text[:room]}\n\n{question}", len(text))
        if answer is None:
            return None
        chosen = _choice(answer, names)
        self._counts["malformed"] += chosen is None
        return chosen


def _choice(answer: str, names: list[str]) -> int | None:
    """Take a name that stands alone, or a number that stands first."""
    named = [
        n for n, name in enumerate(names) if name.casefold() == answer.casefold().strip("\"'*. ")
    ]
    if len(named) == 1:
        return named[0]
    found = re.fullmatch(
        r"[\s*\"']*(?:(?:topic|answer):?[\s*]*)?(\d{1,4})(?:[.):*\"'\n].*)?", answer, re.I | re.S
    )
    return int(found[1]) - 1 if found and 0 < int(found[1]) <= len(names) else None
