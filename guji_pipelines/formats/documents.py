"""Take the text, and the links, out of a PDF or a web page."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..language import LINK
from .text import decode

SUFFIXES = (".txt", ".md", ".pdf", ".html", ".htm")


def is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024]


@contextmanager
def _pdf(content: bytes) -> Iterator[Any]:
    import pypdfium2 as pdfium

    try:
        with pdfium.PdfDocument(content) as document:
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise ValueError("the PDF is encrypted, and needs a password") from None
        raise ValueError(f"the PDF is damaged: {error}") from None


def pdf_text(content: bytes) -> str:
    with _pdf(content) as document:
        text = "\n\n".join(page.get_textpage().get_text_range() for page in document)
    if not any(map(str.isalnum, text)):
        raise ValueError("the PDF has no text; if it is a scan, run OCR on it first")
    # PDFium puts one of these where it took a line-end hyphen out.
    return re.sub("[\ufffe\x02]", "", text).replace("\r\n", "\n")


def pdf_links(content: bytes) -> list[str]:
    """Return the addresses that can be clicked, and then those that are only printed."""
    from pypdfium2 import raw

    links, printed = [], []
    with _pdf(content) as document:
        for page in document:
            place, link = ctypes.c_int(0), raw.FPDF_LINK()
            while raw.FPDFLink_Enumerate(page, ctypes.byref(place), ctypes.byref(link)):
                action = raw.FPDFLink_GetAction(link)
                if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
                    address = ctypes.create_string_buffer(size)
                    raw.FPDFAction_GetURIPath(document, action, address, size)
                    links.append(address.value.decode(errors="replace").strip())
            printed += LINK.findall(page.get_textpage().get_text_range())
    # A line's end cuts a printed address short, so the start of a clickable one is that one.
    clickable, printed = "\n".join(links), [one.rstrip(".,;:)>") for one in printed]
    return links + [one for one in printed if one.partition("\ufffe")[0] not in clickable]


def html_text(content: bytes | str) -> str:
    """Return the page's main text, without its menus and its footer."""
    from trafilatura import extract

    if not (text := extract(content, include_comments=False)):
        raise ValueError("the page has no main text, or needs its scripts to show it")
    return text


def file_text(path: Path, encoding: str | None = None) -> str:
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".pdf":
        return pdf_text(content)
    if suffix in (".html", ".htm"):
        return html_text(decode(content, encoding) if encoding else content)
    return decode(content, encoding)
