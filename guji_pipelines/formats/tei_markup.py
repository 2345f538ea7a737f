"""Add names and restored marks to a TEI document, and change nothing else in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby, pairwise
from typing import Any

from lxml import etree

from .tei import Run, Tei, places
from .xml import local_name

#: Every element that is added has this `resp`, so that it can be found, and taken out again.
RESP = "urn:x-guji-pipelines"
ELEMENTS = {
    "PERSON": "persName",
    "LOC": "placeName",
    "TIME": "date",
    "OFFICE": "roleName",
    "BOOK": "title",
}
_NAMES = {*ELEMENTS.values(), "name", "rs", "orgName", "geogName"}
_READINGS = {"lem", "corr", "reg", "expan"}
#: A name is one element across these, and is in linked parts around any other child.
_CROSSED = {"lb", "pb", "cb", "milestone", "anchor", "g", "gap", "caesura", "w", "c", ""}
_ID = "{http://www.w3.org/XML/1998/namespace}id"


def name_element(label: str, confidence: float | None) -> tuple[str, dict[str, str]]:
    kind = {} if label in ELEMENTS else {"type": "_".join(label.split())}
    return ELEMENTS.get(label, "name"), kind | _credit(confidence)


def mark_element(confidence: float | None) -> tuple[str, dict[str, str]]:
    return "supplied", {"reason": "punctuation"} | _credit(confidence)


def _credit(confidence: float | None) -> dict[str, str]:
    return {"resp": RESP} | ({} if confidence is None else {"cert": f"{confidence:.2f}"})


class _Editor:
    def __init__(self, root: Any) -> None:
        self._root, self._namespace = root, root.tag.removesuffix(local_name(root))
        self._contents: dict[Any, list] = {}
        self._places: dict[Any, int] = {}
        #: For each parent: what goes in front of an index, and what wraps a range from it.
        self._marks = defaultdict[Any, dict[int, Any]](dict)
        self._names = defaultdict[Any, dict[int, tuple[int, Any]]](dict)
        taken = set(root.xpath("//@xml:id"))
        self._ids = (name for number in count(1) if (name := f"guji-{number}") not in taken)

    def _content(self, parent: Any) -> list:
        if parent not in self._contents:
            rest = (item for child in parent for item in (child, *(child.tail or "")))
            self._contents[parent] = [*(parent.text or ""), *rest]
            own = enumerate(self._contents[parent])
            self._places |= {item: n for n, item in own if not isinstance(item, str)}
        return self._contents[parent]

    def _new(self, kind: str, attributes: dict[str, str]) -> Any:
        return self._root.makeelement(self._namespace + kind, attributes)

    def mark(self, runs: list[Run], offset: int, text: str, confidence: float) -> None:
        ((parent, _, index),) = places(runs, offset - 1, offset)
        # A mark after a name, or after one reading of several, belongs outside it.
        while (kind := local_name(parent)) in ("app", "choice") or (
            kind in _NAMES | _READINGS and index == len(self._content(parent))
        ):
            child, parent = parent, parent.getparent()
            self._content(parent)
            index = self._places[child] + 1
        self._marks[parent][index] = element = self._new(*mark_element(confidence))
        element.text = text

    def name(self, runs: list[Run], start: int, end: int, label: str, confidence: float) -> None:
        parts: list[tuple[Any, int, int]] = []
        for parent, first, stop in places(runs, start, end):
            if any(local_name(one) in _NAMES for one in (parent, *parent.iterancestors())):
                return
            if parts and parts[-1][0] is parent:
                between = self._content(parent)[parts[-1][2] : first]
                if all(isinstance(x, str) or local_name(x) in _CROSSED for x in between):
                    first = parts.pop()[1]
            parts.append((parent, first, stop))
        elements = [self._new(*name_element(label, confidence)) for _ in parts]
        for element, (parent, first, stop) in zip(elements, parts, strict=True):
            self._names[parent][first] = stop, element
            if len(parts) > 1:
                element.set(_ID, next(self._ids))
        for one, following in pairwise(elements):
            one.set("next", f"#{following.get(_ID)}")
            following.set("prev", f"#{one.get(_ID)}")

    def _edited(self, parent: Any, start: int, end: int, inside: bool) -> Iterator[Any]:
        content, marks, names = self._content(parent), self._marks[parent], self._names[parent]
        while start < end:
            if start in names and not inside:
                stop, element = names[start]
                _fill(element, list(self._edited(parent, start, stop, True)))
                yield element
            else:
                stop = start + 1
                yield content[start]
            start = stop
            if start in marks and not (inside and start == end):
                yield marks[start]

    def apply(self) -> None:
        parents = [*{**self._marks, **self._names}]
        for content, parent in [(self._content(parent), parent) for parent in parents]:
            items = list(self._edited(parent, 0, len(content), False))
            _fill(parent, items)


def _fill(parent: Any, items: list) -> None:
    """Give an element this content, of characters and children."""
    parent.text, last = None, None
    for is_text, some in groupby(items, lambda item: isinstance(item, str)):
        if not is_text:
            for last in some:
                last.tail = None
                parent.append(last)
        elif last is None:
            parent.text = "".join(some)
        else:
            last.tail = "".join(some)


def mark_up(tei: Tei, found: Iterable[tuple[list, list]]) -> bytes:
    """`found` has each passage's marks and entities, as the format `spans` writes them."""
    editor = _Editor(tei.root)
    for runs, (marks, entities) in zip(tei.runs, found, strict=True):
        for mark in marks:
            editor.mark(runs, *mark)
        for entity in entities:
            editor.name(runs, *entity)
    editor.apply()
    tree = tei.root.getroottree()
    standalone = {"standalone": True} if tree.docinfo.standalone else {}
    return etree.tostring(tree, encoding="UTF-8", xml_declaration=True, **standalone) + b"\n"
