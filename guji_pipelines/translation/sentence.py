"""A sentence as a model is shown it, and the way back from its answer to the user's text."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from guji_components import units
from guji_components.conversion.converter import convert
from guji_components.folding import folding_table

from .symbols import STAND_INS

#: Restored text waits behind private-use characters from here up, while the rest is converted.
_WAITING = 0x100000
_KEPT_SIGNS = {units.OPEN_TITLE: "《", units.CLOSE_TITLE: "》"}
#: What editions print for a lost character. A model would fill it in.
_LOST = frozenset(map(ord, "□■〓\ufffd"))
_DROPPED = (units.OPEN_QUOTE, units.CLOSE_QUOTE, units.CONTROL, units.SPACE, units.NEWLINE)


class Unit(NamedTuple):
    written: str
    #: The character that the model is shown, or nothing if it needs a stand-in.
    shown: str
    symbol: int
    #: The number of the name that it is part of, from 1, or 0.
    name: int = 0


def is_legible(unit: Unit) -> bool:
    """Whether it is a Chinese character, and so something to translate."""
    return unit.symbol > units.NUMBER and unit.symbol not in _LOST


def read_sentence(
    text: str, names: Sequence[tuple[int, int]], knows: Callable[[str], bool]
) -> list[Unit]:
    """`names` are ranges of characters in `text`. Quotation marks and whitespace are left out."""
    written, symbols = units.read_units(text)
    simplified, folding = convert(text, "simplified"), folding_table()
    name_at = {at: number for number, ends in enumerate(names, 1) for at in range(*ends)}
    found, at, spellings = list[Unit](), 0, dict[str, str]()
    for unit, symbol in zip(written, symbols.tolist(), strict=True):
        simple, name, at = simplified[at], name_at.get(at, 0), at + len(unit)
        foreign = symbol in (units.FOREIGN, units.NUMBER)
        if foreign and found and found[-1].symbol in (units.FOREIGN, units.NUMBER):
            # Words in a row share a stand-in, with the spaces between them.
            found.append(Unit(f"{found.pop().written} {unit}", "", symbol))
        elif symbol in _LOST:
            before = found.pop() if found and found[-1].symbol in _LOST else Unit("", "", 0, name)
            found.append(Unit(before.written + unit, "", symbol, before.name))
        elif symbol <= len(units.MARKS):
            found.append(Unit(unit, units.MARKS[symbol - 1], symbol))
        elif symbol not in _DROPPED:
            forms = (_KEPT_SIGNS.get(symbol, ""), simple, simple.translate(folding))
            shown = next(filter(knows, forms), "") if symbol == ord(unit[0]) or forms[0] else ""
            if name and spellings.setdefault(shown, unit) != unit:
                # Each spelling of a name has to come back in its own place.
                shown = ""
            found.append(Unit(unit, shown, symbol, name))
    return found


@cache
def _to_traditional() -> Callable[[str], str]:
    """A translation is modern Chinese, so OpenCC's modern senses are the right ones."""
    from opencc import OpenCC

    return OpenCC("s2tw").convert


@dataclass(frozen=True)
class Piece:
    """A sentence, or part of one. The characters in `hidden` get stand-ins, as rare ones do."""

    units: Sequence[Unit]
    hidden: frozenset[str] = frozenset()

    @cached_property
    def _special(self) -> dict[str, Unit]:
        special = (one for one in self.units if not one.shown or one.shown in self.hidden)
        return {one.written: one for one in special}

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        return dict(zip(self._special, STAND_INS, strict=False))

    @property
    def fits(self) -> bool:
        return len(self._special) <= len(STAND_INS)

    def _show(self, some: Iterable[Unit]) -> str:
        return "".join([self._stand_ins.get(one.written, one.shown) for one in some])

    @cached_property
    def shown(self) -> str:
        return self._show(self.units)

    @cached_property
    def names(self) -> dict[str, list[Unit]]:
        """The units of each name, under the form in which it is shown."""
        grouped: dict[int, list[Unit]] = {}
        for one in self.units:
            if one.name:
                grouped.setdefault(one.name, []).append(one)
        return {self._show(name): name for name in grouped.values()}

    @property
    def required(self) -> list[str]:
        """What a translation must have: every name, and every stand-in that is not a mere sign."""
        special = (one for one in self._special.values() if one.symbol >= units.FOREIGN)
        return [*self.names, *(self._stand_ins[one.written] for one in special)]

    def keeps(self, answer: str) -> bool:
        """A name may give way to a pronoun on its return, but nothing else is lost or doubled."""
        named = "".join(self.names)
        counted = (one for one in self.required if one not in named)
        return all(one in answer for one in self.names) and all(
            answer.count(one) == self.shown.count(one) for one in counted
        )

    def hiding(self, names: Iterable[str]) -> "Piece":
        more = {one.shown for name in names for one in self.names.get(name, ()) if one.shown}
        return Piece(self.units, self.hidden | more)

    def restore(self, answer: str, traditional: bool) -> str:
        """Put names and rare characters back, each as the user wrote it."""
        own = {stand_in: [self._special[key]] for key, stand_in in self._stand_ins.items()}
        own |= self.names
        waiting = {shown: chr(_WAITING + number) for number, shown in enumerate(own)}
        if own:
            longest_first = "|".join(map(re.escape, sorted(own, key=len, reverse=True)))
            answer = re.sub(longest_first, lambda found: waiting[found[0]], answer)
        forms = {ord(waiting[shown]): spell(some) for shown, some in own.items()}
        answer = _to_traditional()(answer) if traditional else answer
        return answer.translate(dict.fromkeys(map(ord, STAND_INS)) | forms)


def spell(some: Iterable[Unit]) -> str:
    return "".join([one.written for one in some])
