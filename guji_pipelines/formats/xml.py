"""Parse XML from a user's file, within limits, and put a user's text into XML."""

import re
from typing import Any

from lxml import etree

#: The bytes of an XML document. libxml2 itself refuses elements nested more than 256 deep.
LARGEST = 100_000_000
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_size(size: int, name: str) -> None:
    if size > LARGEST:
        raise ValueError(f"{name} is larger than {LARGEST // 1_000_000} MB. Split it up.")


def parse_xml(
    content: bytes, name: str, encoding: str | None = None, comments: bool = False
) -> Any:
    """Return the root. Nothing outside the file is read."""
    check_size(len(content), name)
    try:
        parser = etree.XMLParser(
            encoding=encoding,
            resolve_entities="internal",
            no_network=True,
            remove_comments=not comments,
        )
        return etree.fromstring(content, parser)
    except LookupError:
        raise ValueError(
            f"the XML parser has no {encoding!r}; it takes names such as ISO-8859-1"
        ) from None
    except etree.XMLSyntaxError as error:
        raise ValueError(f"{name} is not well-formed XML: {error.msg}") from None


def local_name(element: Any) -> str:
    """A comment or a processing instruction has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def legible(text: str) -> str:
    """XML cannot hold control characters, so they become their Unicode pictures, such as ␌."""
    return _ILLEGAL.sub(lambda x: chr(0x2400 + ord(x[0])) if x[0] < " " else "\ufffd", text)
