"""Translate sentences, and hold the model to their names, their length and their sense of an end.

An answer that fails a check gives way to the next in the beam. Then the missing names are hidden
behind stand-ins, and then the sentence is cut in two. A clause that still fails stays as it is,
between ⟦ and ⟧, so nothing is ever left out unseen.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from guji_components import units

from .sentence import Piece, Unit, is_legible, read_sentence, spell

#: A longer sentence is translated in parts.
LONGEST = 60
#: A translation has at least this share of its source's characters.
_SHORTEST = 0.85
_LOOP = re.compile(r"(.{4,})\1|(.{2,3})\2\2|(.)\3\3\3")
#: Faults that count only against a rival: a word said twice, and the bullets of a web page.
_BLEMISH = re.compile(r"(\w{2,})\1|[◆●]")
_ENDS = "".join(units.MARKS)


class Engine(Protocol):
    def knows(self, character: str) -> bool: ...

    def __call__(self, sources: Sequence[str]) -> list[list[str]]:
        """Give each source's answers, the best first. Both are simplified, with stand-ins."""
        ...


class Sentence(NamedTuple):
    #: With its punctuation.
    text: str
    #: The ranges of characters that are names.
    names: Sequence[tuple[int, int]] = ()
    traditional: bool = False


def longest_answer(length: int) -> int:
    """How many symbols an engine may write for a source of this length."""
    return 3 * length + 10


def _is_sound(piece: Piece, answer: str) -> bool:
    source = piece.shown
    if not _SHORTEST * len(source) - 1 <= len(answer) < longest_answer(len(source)):
        return False
    return len(_LOOP.findall(answer)) <= len(_LOOP.findall(source))


def _halves(some: Sequence[Unit], forced: bool) -> list[Sequence[Unit]]:
    """Cut after a strong mark near the middle. If `forced`, any place outside a name will do."""

    def merit(at: int) -> float:
        before, after = some[at - 1], some[at]
        strength = {units.PAUSE: 1, units.COMMA: 2}.get(before.symbol, 2.4)
        strength = strength if before.symbol <= len(units.MARKS) else 0
        inside = before.name == after.name != 0 or after.symbol <= len(units.MARKS)
        return strength - 4 * inside - 2 * abs(at / len(some) - 0.5)

    at = max(range(1, len(some)), key=merit, default=0)
    return [some[:at], some[at:]] if at and (forced or merit(at) > 0) else []


def _fitted(some: Sequence[Unit]) -> list[Piece]:
    if len(some) <= LONGEST and (piece := Piece(some)).fits:
        return [piece]
    return [piece for half in _halves(some, forced=True) for piece in _fitted(half)]


def _ended_alike(piece: Piece, answer: str) -> str:
    """A model ends everything as a sentence, even the first half of one."""
    last = piece.units[-1]
    mark = last.shown if last.symbol <= len(units.MARKS) else ""
    if mark == "。" and answer.endswith(("。", "？", "！")):
        return answer
    return answer.rstrip(_ENDS) + mark


class Translator:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def __call__(self, sentences: Sequence[Sentence]) -> list[str]:
        #: A piece's key is its sentence's number, then its path through the cuts.
        pending: dict[tuple[int, ...], Piece] = {}
        done: dict[tuple[int, ...], str] = {}
        for number, (text, names, _) in enumerate(sentences):
            read = read_sentence(text, names, self.engine.knows)
            if any(map(is_legible, read)):
                pending |= {(number, n): piece for n, piece in enumerate(_fitted(read))}
            else:
                done[number,] = text
        while pending:
            sources = list(dict.fromkeys(piece.shown for piece in pending.values()))
            answers = dict(zip(sources, self.engine(sources), strict=True))
            current, pending = pending, {}
            for key, piece in current.items():
                result = self._settle(piece, answers[piece.shown], sentences[key[0]].traditional)
                if isinstance(result, str):
                    done[key] = result
                else:
                    pending |= {(*key, n): part for n, part in enumerate(result)}
        parts: list[list[str]] = [[] for _ in sentences]
        for key in sorted(done):
            parts[key[0]].append(done[key])
        return list(map("".join, parts))

    @staticmethod
    def _settle(piece: Piece, answers: list[str], traditional: bool) -> str | list[Piece]:
        """Return the piece's translation, or what to try in its place."""
        if not any(map(is_legible, piece.units)):
            return spell(piece.units)
        sound = [one for one in answers if _is_sound(piece, one)]
        usual = len(_BLEMISH.findall(piece.shown))
        for answer in sorted(sound, key=lambda one: len(_BLEMISH.findall(one)) > usual):
            if piece.keeps(answer):
                return piece.restore(_ended_alike(piece, answer), traditional)
        again = piece.hiding(one for one in piece.names if sound and one not in sound[0])
        if again.hidden != piece.hidden and again.fits:
            return [again]
        if halves := _halves(piece.units, forced=False):
            return list(map(Piece, halves))
        text = spell(piece.units)
        return f"⟦{text.rstrip(_ENDS)}⟧{text[len(text.rstrip(_ENDS)) :]}"
