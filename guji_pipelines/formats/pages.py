"""Write annotated text for a reader: as new TEI, or as a web page."""

from html import escape
from pathlib import Path
from typing import Any

from .annotated import Annotated, Passage, inline
from .tei_markup import mark_element, name_element
from .xml import legible

TEI_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc>
<titleStmt><title>{title}</title></titleStmt>
<publicationStmt><p>Unpublished.</p></publicationStmt>
<sourceDesc><p>{title}, with names and punctuation added by Guji Pipelines.</p></sourceDesc>
</fileDesc></teiHeader>
<text xml:lang="lzh"><body><div>
"""
TEI_FOOT = "</div></body></text>\n</TEI>\n"
HTML_HEAD = """<!doctype html>
<html lang="lzh"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<main class="text">
"""
HTML_FOOT = "</main></html>\n"
STYLE = Path(__file__).with_name("text.css")


def text_of(text: str) -> str:
    return escape(legible(text)).replace("\r", "&#13;")


def head(template: str, title: str) -> bytes:
    return template.format(title=text_of(title), style=STYLE.read_text("utf-8")).encode()


def _tag(kind: str, attributes: dict[str, str]) -> str:
    return f"<{kind}" + "".join(f' {x}="{text_of(value)}"' for x, value in attributes.items()) + ">"


def _tei(passage: Passage, notes: Annotated) -> str:
    value: Any
    parts = []
    for kind, value in inline(passage, notes):
        if kind == "text":
            parts.append(text_of(value))
        elif kind == "mark":
            parts.append(f"{_tag(*mark_element(value.confidence))}{value.text}</supplied>")
        elif kind == "note":
            parts.append(f'<note place="inline">{_tei(value, [])}</note>')
        elif kind == "page":
            parts.append(f'<pb n="{text_of(value)}"/>')
        else:
            name, attributes = name_element(value.label, value.confidence)
            parts.append(_tag(name, attributes) if kind == "open" else f"</{name}>")
    return "".join(parts)


def _html(passage: Passage, notes: Annotated) -> str:
    value: Any
    parts = []
    for kind, value in inline(passage, notes):
        if kind == "text":
            parts.append(text_of(value))
        elif kind == "mark":
            parts.append(f'<span class="mark">{value.text}</span>')
        elif kind == "note":
            parts.append(f'<span class="note">{_html(value, [])}</span>')
        elif kind == "open":
            parts.append(_tag("span", {"data-label": value.label, "title": value.label}))
        elif kind == "close":
            parts.append("</span>")
    return "".join(parts)


def _is_blank(annotated: Annotated) -> bool:
    return not any(passage.text.strip() for passage in annotated)


def tei(annotated: Annotated) -> bytes:
    return b"" if _is_blank(annotated) else f"<p>{_tei(annotated[0], annotated[1:])}</p>\n".encode()


def html(annotated: Annotated) -> bytes:
    return (
        b"" if _is_blank(annotated) else f"<p>{_html(annotated[0], annotated[1:])}</p>\n".encode()
    )
