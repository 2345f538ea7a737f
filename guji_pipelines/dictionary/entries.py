"""Read a user's dictionary: a plain list, or a table."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from guji_components.tagset import UNIVERSAL

from ..formats.tables import read_table
from ..formats.text import decode

#: An entry's tag and entity label. Either may be empty.
Kind = tuple[str, str]
_TAG_OF = {"PERSON": "nr", "LOC": "ns", "TIME": "t"}
_LABEL_OF = {tag: label for label, tag in _TAG_OF.items()}
_LABELS = {"PER": "PERSON", "PLACE": "LOC", "OFI": "OFFICE", "DATE": "TIME", "人名": "PERSON"}
_LABELS |= {"地名": "LOC", "時間": "TIME", "时间": "TIME", "書名": "BOOK", "书名": "BOOK"}
_LABELS |= dict.fromkeys(("官名", "官職", "官职"), "OFFICE")
_LABELS |= {label: label for label in _LABELS.values()}
#: What a table's columns may be called.
_COLUMNS = (
    ("word", "name", "詞", "词", "詞語", "词语", "名稱", "名称"),
    ("tag", "pos", "詞性", "词性"),
    ("label", "type", "類別", "类别"),
)
_BREAKS = r'\s,;，；"/#'
_ENTRY = re.compile(
    rf'(?:^|、)[^\S\n]*(?:\d+[.,\t ]\s*)?"?([^{_BREAKS}、]+)([^、\n]*)', re.MULTILINE
)
_FIELD = re.compile(rf"[^{_BREAKS}]+")
_UNIVERSAL = {*UNIVERSAL.values()}


def _kind(tag: str, label: str) -> Kind:
    """Persons, places and times have both a tag and a label, so one gives the other."""
    tag, label = tag.strip(), _LABELS.get(label.strip().upper(), label.strip())
    tag = tag.lower() if tag.lower() in UNIVERSAL else tag
    return tag or _TAG_OF.get(label, ""), label or _LABEL_OF.get(tag, "")


def _described(rest: str) -> Kind:
    """One or two letters are a tag, and more capitals a label. A number or a gloss is neither."""
    tag = label = ""
    for field in _FIELD.findall(rest.partition("#")[0]):
        if re.fullmatch("[A-Za-z]{1,2}", field):
            tag = tag or field
        elif field.upper() in _LABELS or re.fullmatch("[A-Z][A-Z_]+", field):
            label = label or ("" if field in _UNIVERSAL else field)
    return _kind(tag, label)


def _from_table(path: Path, names: Sequence[str]) -> tuple[list[str], list[Kind]]:
    for name in names:
        table = read_table(path, name)
        if name in (header := {one.strip().lower() for one in table.header}):
            break
    words = list(map(str.strip, table.column(name if name in header else names[0])))
    found = (next((name for name in own if name in header), None) for own in _COLUMNS[1:])
    columns = (table.column(name) if name else [""] * len(words) for name in found)
    return words, list(map(cache(_kind), *columns, strict=True))


def _from_text(path: Path) -> tuple[list[str], list[Kind]]:
    try:
        text = re.sub(r"(?m)^\s*#.*", "", decode(path.read_bytes()).replace("\r", "\n"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    cells = set(_FIELD.findall(text[:300].lower()))
    names = [name for name in _COLUMNS[0] if name in cells]
    described = names[:1] == ["word"] or any(cells.intersection(own) for own in _COLUMNS[1:])
    if names and described and path.suffix.lower() in (".csv", ".tsv"):
        return _from_table(path, names)
    entries, kind_of = _ENTRY.findall(text), cache(_described)
    return [word for word, _ in entries], [kind_of(rest) for _, rest in entries]


def read_entries(path: Path) -> tuple[list[str], list[Kind]]:
    is_table = path.suffix.lower() in (".xlsx", ".xlsm", ".jsonl")
    words, kinds = _from_table(path, _COLUMNS[0]) if is_table else _from_text(path)
    if all(map(str.isascii, words)):
        raise ValueError(f"{path} has no Chinese words; each line starts with one")
    return words, kinds
