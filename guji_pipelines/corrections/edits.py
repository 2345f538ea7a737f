"""Change a section's marks, words and names, and keep the three in agreement."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from guji_components import units
from guji_components.folding import folding_table

from ..corpora.labelled import ENTITY_OF_TAG
from .sections import Section

_TAG_OF = {label: tag for tag, label in ENTITY_OF_TAG.items()}
_NAME = re.compile(r"\w[\w-]{0,29}")


def _field(edit: dict[str, Any], name: str, kind: type) -> Any:
    if type(edit.get(name)) is not kind:
        raise ValueError(f"the edit needs `{name}`, of type {kind.__name__}")
    return edit[name]


def _edges(text: str) -> set[int]:
    return {0, *accumulate(map(len, units.split_units(text)))}


def _offset(section: Section, edit: dict[str, Any], name: str) -> int:
    if (offset := _field(edit, name, int)) not in _edges(section.text):
        raise ValueError(f"`{name}` is outside the section, or inside a character or a Latin word")
    return offset


def _is_content(text: str) -> bool:
    return all(units.symbol_of(unit) >= units.FOREIGN for unit in units.split_units(text))


def _split(section: Section, offset: int) -> None:
    for place, (start, end, tag, *_) in enumerate(section.words):
        if start < offset < end:
            section.words[place : place + 1] = [start, offset, tag, 1, 1], [offset, end, tag, 1, 1]
            return


def _join(section: Section, start: int, end: int, tag: str | None = None) -> None:
    """Make one word of a range that starts and ends where words do."""
    if not _is_content(section.text[start:end]):
        raise ValueError("a word has no punctuation or space in it")
    inside = [word for word in section.words if start <= word[0] < end]
    rest = [word for word in section.words if not start <= word[0] < end]
    section.words = sorted([*rest, [start, end, tag or inside[-1][2], 1, 1]])
    section.marks = [mark for mark in section.marks if not start < mark[0] < end]


def _mark(section: Section, edit: dict[str, Any]) -> None:
    offset, mark = _offset(section, edit, "offset"), _field(edit, "mark", str)
    if mark not in ("", *units.MARKS):
        raise ValueError(f"`mark` is one of {units.MARKS}, or empty")
    if mark and not (units.read_units(section.text[:offset])[1] >= units.FOREIGN).any():
        raise ValueError("a mark follows a character")
    if mark and any(
        units.symbol_of(x) <= units.EXCLAMATION for x in section.text[offset - 1 : offset + 1]
    ):
        raise ValueError("the edition has its own mark there, and that stays")
    section.marks = [one for one in section.marks if one[0] != offset]
    if mark:
        section.marks = sorted([*section.marks, [offset, mark, 1]])
        section.entities = [one for one in section.entities if not one[0] < offset < one[1]]
        _split(section, offset)


def _boundary(section: Section, edit: dict[str, Any]) -> None:
    offset = _offset(section, edit, "offset")
    around = [word for word in section.words if offset in word[:2]]
    if _field(edit, "present", bool):
        _split(section, offset)
        for word in around:
            word[3] = 1
    elif len(around) == 2:
        _join(section, around[0][0], around[1][1])
        section.entities = [one for one in section.entities if offset not in one[:2]]
    elif around:
        raise ValueError("there is no word on the other side to join")


def _tag(section: Section, edit: dict[str, Any]) -> None:
    start, tag = _field(edit, "start", int), _field(edit, "tag", str)
    word = next((word for word in section.words if word[0] == start), None)
    if word is None or not _NAME.fullmatch(tag):
        raise ValueError("`start` is where a word starts, and `tag` a short name")
    word[2:] = tag, 1, 1


def _label(section: Section, start: int, end: int, label: str) -> None:
    for first, stop, old, _ in (one for one in section.entities if one[0] < end and start < one[1]):
        for word in section.words:
            if word[:3] == [first, stop, _TAG_OF.get(old)]:
                word[2], word[4] = "n", 0.5
    section.entities = [one for one in section.entities if one[1] <= start or one[0] >= end]
    if label:
        section.entities = sorted([*section.entities, [start, end, label, 1]])
        section.marks = [mark for mark in section.marks if not start < mark[0] < end]
        _split(section, start)
        _split(section, end)
        if label in _TAG_OF and _is_content(section.text[start:end]):
            _join(section, start, end, _TAG_OF[label])


def _entity(section: Section, edit: dict[str, Any]) -> None:
    start, end = _offset(section, edit, "start"), _offset(section, edit, "end")
    label, name = _field(edit, "label", str), section.text[start:end]
    if start >= end or (label and not _NAME.fullmatch(label)):
        raise ValueError("a name has at least a character, and a short `label` without spaces")
    if label and (name != name.strip() or not _is_content(re.sub(r"[^\S\r\n]", "", name))):
        raise ValueError("a name has no punctuation in it")
    _label(section, start, end, label)


_EDITS = {"mark": _mark, "boundary": _boundary, "tag": _tag, "entity": _entity}


def apply(section: Section, edit: dict[str, Any]) -> None:
    if (kind := _field(edit, "kind", str)) == "review":
        section.reviewed = _field(edit, "reviewed", bool)
    elif kind in _EDITS:
        _EDITS[kind](section, edit)
    else:
        raise ValueError(f"`kind` is one of {', '.join(_EDITS)} and review")


def apply_everywhere(sections: Iterable[Section], name: str, label: str) -> Iterator[Section]:
    """Label each mention, in either script, that is not part of a longer name. Yield the changed.

    Without a label, each name with this text loses its own. What the user decided stays.
    """
    # Folding makes one character of 余 and 餘, which only a longer name tells apart.
    folding = folding_table() if len(name) > 1 else {}
    mention = re.compile(re.escape(name.translate(folding)))
    for section in (one for one in sections if not one.reviewed):
        before = section.entities
        found = [one.span() for one in mention.finditer(section.text.translate(folding))]
        edges = _edges(section.text) if found else set()
        for start, end in (span for span in found if edges.issuperset(span)):
            met = [one for one in section.entities if one[0] < end and start < one[1]]
            own = [one for one in met if one[3] == 1 and one[:2] != [start, end]]
            if own or any(start < at < end and sure == 1 for at, _, sure in section.marks):
                continue
            same = any(one[:2] == [start, end] for one in met)
            if same or (label and all(one[1] - one[0] <= len(name) for one in met)):
                _label(section, start, end, label)
        if section.entities != before:
            yield section
