"""Read a table of documents, and write one that a spreadsheet opens as text."""

import csv
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

from .text import decode

#: Excel needs it to read UTF-8.
BOM = "\ufeff".encode()
#: A header may stand this far down, under a title.
_HEAD_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")
#: Where Excel parts cells at semicolons, it sees one start after each.
_FORMULA = re.compile(r"\A(?=\s*[=+\-@]|[\t\r])|(?<=;)(?=[=+\-@])")


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    #: Each is as long as the header.
    rows: list[list[str]]
    #: The number that a spreadsheet gives the first of them.
    first: int = 1

    def column(self, name: str) -> list[str]:
        places = _places(self.header, name)
        if len(places) != 1:
            problem = "more than one column" if places else "no column"
            names = ", ".join(repr(one[:40]) for one in self.header[:30])
            raise ValueError(
                f"{self.name} has {problem} {name!r}. Its columns are {names or 'none'}"
            )
        return [row[places[0]] for row in self.rows]


def _places(header: Sequence[str], name: str) -> list[int]:
    """Case and outer spaces matter only where they tell two columns apart."""
    exact = [place for place, cell in enumerate(header) if cell == name]
    name = name.strip().casefold()
    return exact or [place for place, cell in enumerate(header) if cell.strip().casefold() == name]


def read_table(path: Path, column: str, encoding: str | None = None) -> Table:
    """Read CSV, TSV, xlsx or JSON Lines. The header is the row that has `column`."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        return _json_lines(path, encoding)
    if suffix in (".xlsx", ".xlsm"):
        return _headed(path, column, _sheets(path))
    if suffix not in (".csv", ".tsv", ".txt"):
        raise ValueError(f"{path} is not a folder, or a .csv, .tsv, .xlsx or .jsonl file")
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    lines = _lines(path, encoding)
    order = "\t,;" if suffix == ".tsv" else ",;\t"
    delimiter = max(order, key=lambda one: _fit(lines, one, column))
    return _headed(path, column, [_delimited(path, lines, delimiter)])


def _lines(path: Path, encoding: str | None) -> list[str]:
    try:
        return list(io.StringIO(decode(path.read_bytes(), encoding), newline=""))
    except ValueError as error:
        raise ValueError(f"{path}: {error}, or name its --encoding") from None


def _fit(lines: list[str], delimiter: str, column: str) -> tuple[bool, int, bool]:
    """The delimiter gives a header that has the column, and is wide, and that no row overflows."""
    rows = list(islice(csv.reader(lines, delimiter=delimiter), 1000))
    start = _header_row(rows, column)
    width = len(rows[start or 0]) if rows else 0
    return start is not None, width, all(len(row) <= width for row in rows)


def _header_row(rows: list[list[str]], column: str) -> int | None:
    """Return the fullest row that has the column, if only emptier rows stand above it."""
    filled = [sum(map(bool, row)) for row in rows[:_HEAD_ROWS]]
    wider = (n for n, count in enumerate(filled) if count > max(filled[:n], default=0))
    return max((n for n in wider if _places(rows[n], column)), default=None)


def _delimited(path: Path, lines: list[str], delimiter: str) -> list[list[str]]:
    reader, rows, last = csv.reader(lines, delimiter=delimiter, strict=True), [], 0
    # Much TSV knows no quoting. Then every line is a whole row, and a quotation mark is only text.
    tabs = {line.count("\t") for line in lines if line.strip("\r\n")}
    bare = delimiter == "\t" and len(tabs) == 1 and tabs != {0}
    try:
        for row in reader:
            rows.append(row)
            last = reader.line_num
    except csv.Error as error:
        if not bare:
            raise ValueError(
                f"{path}, line {last + 1}: a quotation mark is amiss ({error})"
            ) from None
    if bare and len(rows) < len(lines):
        return list(csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE))
    return rows


def _sheets(path: Path) -> Iterator[list[list[str]]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for sheet in book.worksheets:
            # Some programs store a wrong size, which would cut rows off.
            sheet.reset_dimensions()
            rows = [list(map(_sheet_cell, row)) for row in sheet.values]
            width = max(map(len, rows), default=0)
            yield [row + [""] * (width - len(row)) for row in rows]
    except BadZipFile, KeyError, SyntaxError, zlib.error, EOFError:
        raise ValueError(f"{path} is damaged, has a password, or is no xlsx workbook") from None


def _sheet_cell(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).replace("_x000D_", "\r")


def _headed(path: Path, column: str, sheets: Iterable[list[list[str]]]) -> Table:
    tops, found = [], []
    for rows in sheets:
        tops.append(max(rows[:_HEAD_ROWS], key=lambda row: sum(map(bool, row)), default=[]))
        if (start := _header_row(rows, column)) is not None:
            found.append((start, rows))
    if len(found) > 1:
        raise ValueError(f"{path} has {column!r} in {len(found)} sheets; save the wanted one alone")
    if not found:
        return Table(str(path), next(filter(None, tops), []), [])
    start, rows = found[0]
    header, body = rows[start], rows[start + 1 :]
    while body and not any(body[-1]):
        body.pop()
    for number, row in enumerate(body, start + 2):
        if any(row[len(header) :]):
            raise ValueError(
                f"{path}, row {number}: more cells than the header's {len(header)}. "
                "Name every column, and quote text that has the delimiter in it."
            )
    return Table(
        str(path), header, [(row + [""] * len(header))[: len(header)] for row in body], start + 2
    )


def _json_lines(path: Path, encoding: str | None) -> Table:
    records = []
    for number, line in enumerate(_lines(path, encoding), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: not JSON ({error})") from None
        if records and not isinstance(records[-1], dict):
            raise ValueError(f"{path}, line {number}: not a JSON object")
    header = list(dict.fromkeys(key for record in records for key in record))
    return Table(str(path), header, [[_cell(one.get(key)) for key in header] for one in records])


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Half of a surrogate pair, as in a text that was cut inside an emoji, cannot be written.
    return "" if value is None else text.encode(errors="replace").decode()


def csv_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    writer = csv.writer(text := io.StringIO())
    for row in rows:
        writer.writerow(x if _NUMBER.fullmatch(x) else _FORMULA.sub("'", x) for x in map(str, row))
    return text.getvalue().encode(errors="replace")


def write_csv(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    file.write(BOM + csv_rows(rows))
