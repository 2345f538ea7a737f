"""Find the token and the tag in each line of a CoNLL, GermEval or HIPE file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TAG = re.compile(r"O|[BIMESLU]-\S+")
_HIPE_COLUMN = "NE-COARSE-LIT"
#: Only ASCII spaces part fields, as any other space can be a token.
_FIELD = re.compile(r"[^ \t]+")


class Row(NamedTuple):
    number: int
    token: str
    tag: str
    space_after: bool = True


def read_rows(lines: Sequence[str], column: int | str | None) -> Iterator[Row | None]:
    """Yield each row, and None wherever the file ends a sentence."""
    numbered = [(number, line.rstrip(" \t\r\n")) for number, line in enumerate(lines, 1)]
    first = next((line for _, line in numbered if line and line[0] != "#"), "")
    if "TOKEN" in _cells(first.upper()) and not any(map(_TAG.fullmatch, first.split())):
        return _hipe(numbered, first, column or _HIPE_COLUMN)
    if isinstance(column, str):
        raise ValueError(f"no header has TOKEN, so give column {column!r} by its number")
    return _conll(numbered, column)


def _checked(row: Row, line: str) -> Row:
    if not _TAG.fullmatch(row.tag):
        raise ValueError(f"line {row.number}: {line[:40]!r} has no tag such as B-PER or O")
    return row


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") or cell for cell in line.split("\t")]


def _hipe(numbered: list[tuple[int, str]], header: str, column: int | str) -> Iterator[Row | None]:
    names = _cells(header.upper())
    name = column.upper() if isinstance(column, str) else dict(enumerate(names)).get(column)
    if name not in names or name is None:
        raise ValueError(f"no column {column!r}; give --column one of {', '.join(names)}")
    for number, line in numbered:
        if not line:
            yield None
        elif line != header and not (line.startswith("# ") and "\t" not in line):
            fields = dict(zip(names, cells := _cells(line), strict=False))
            if len(cells) != len(names) or not fields["TOKEN"]:
                raise ValueError(f"line {number}: {line[:40]!r} does not fit the header's columns")
            flags = fields.get("MISC", "").lower()
            row = Row(number, fields["TOKEN"], fields[name], "nospaceafter" not in flags)
            yield _checked(row, line)
            if "endofsentence" in flags:
                yield None


def _fields(line: str) -> list[str]:
    """Where a line has tabs, its token may hold a space, or be one."""
    if "\t" in line:
        return list(filter(None, _cells(line)))
    fields = _FIELD.findall(line)
    return [" ", *fields] if line.startswith(" ") and len(fields) == 1 else fields


def _conll(numbered: list[tuple[int, str]], column: int | None) -> Iterator[Row | None]:
    table = [(number, line, _fields(line)) for number, line in numbered]
    plain = [fields for _, line, fields in table if fields and line[0] != "#"]
    width = max(widths := Counter(map(len, plain)), key=widths.__getitem__, default=2)
    # GermEval numbers its rows, and has the outer entities' tags before the inner ones'.
    counted = width > 2 and sum(fields[0].isdecimal() for fields in plain) > 0.9 * len(plain)
    if column is None:
        tagged = Counter(n for row in plain for n, x in enumerate(row) if _TAG.fullmatch(x))
        column = 2 if counted and tagged[2] > len(plain) / 2 else width - 1
    if width < 2:
        raise ValueError("most rows have one field; part token and tag with a space or a tab")
    if not counted < column < width:
        raise ValueError(f"no tags in column {column}: rows have {width} fields, counted from 0")

    # A comment comes before its sentence. Inside one, # starts a token.
    inside = False
    for number, line, fields in table:
        if not fields or fields[0] == "-DOCSTART-":
            inside = False
            yield None
        elif inside or line[0] != "#" or _is_row(fields, width):
            inside = True
            if len(fields) != width:
                raise ValueError(
                    f"line {number}: {line[:40]!r} has {len(fields)} fields, not {width}"
                )
            yield _checked(Row(number, fields[counted], fields[column]), line)


def _is_row(fields: list[str], width: int) -> bool:
    """Whether a line that starts with # has a token such as # or #3, and is no comment."""
    return len(fields) == width and any(map(_TAG.fullmatch, fields[1:]))
