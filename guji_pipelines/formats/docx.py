"""Read a Word document: its paragraphs, in tables and text boxes too, and their footnotes."""

import io
import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile, ZipFile

from .paragraphs import Paragraph
from .plain import Layout, Reader
from .xml import check_size, local_name, parse_xml

#: Tracked deletions, ruby glosses, the second copy of a text box, and formatting.
_SKIPPED = {"del", "moveFrom", "rt", "Fallback", "pPr", "rPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def _attribute(element: Any, name: str) -> str:
    return element.get(element.tag.replace(local_name(element), "") + name, "")


def _parts(content: bytes, name: str) -> dict[str, Any]:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            wanted = {f"word/{part}.xml": part for part in ("document", "footnotes", "endnotes")}
            found = [one for one in archive.infolist() if one.filename in wanted]
            check_size(sum(one.file_size for one in found), f"the text of {name}")
            parts = {wanted[one.filename]: parse_xml(archive.read(one), name) for one in found}
    except BadZipFile, zlib.error, RuntimeError, EOFError:
        parts = {}
    if "document" not in parts:
        raise ValueError(f"{name} is damaged, has a password, or is no docx document")
    return parts


def read_docx(content: bytes, name: str, brackets: str = "") -> Iterator[Paragraph]:
    parts, done = _parts(content, name), list[Paragraph]()
    builder = (reader := Reader(name, Layout.LINES, brackets)).builder
    notes = {
        (f"{local_name(note)}Reference", _attribute(note, "id")): note
        for part in ("footnotes", "endnotes")
        for note in parts.get(part, ())
        if local_name(note)
    }

    def note(element: Any) -> None:
        builder.markup("（")
        builder.open_note()
        walk(element, True)
        builder.close_note()
        builder.markup("）")

    def walk(parent: Any, in_note: bool = False) -> None:
        for element in parent:
            kind = local_name(element)
            if kind == "t":
                reader.feed(element.text or "")
            elif kind in _CHARACTERS:
                builder.text(_CHARACTERS[kind])
            elif kind == "txbxContent":
                note(element)
            elif kind.endswith("noteReference"):
                note(notes.pop((kind, _attribute(element, "id")), ()))
            elif kind not in _SKIPPED:
                if kind == "p" and in_note and builder.offset:
                    builder.text("\n")
                walk(element, in_note)
                if kind == "p" and not in_note:
                    done.append(builder.finish(len(done) + 1))

    walk(parts["document"])
    return iter(done)
